package rows

import (
	"crypto/sha1"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/resp"
)

// Lengths beyond which a Speller abbreviates.
const (
	tokenPrefix = 5
	longestWord = 32
	longestList = 12
)

var (
	tokenPattern  = regexp.MustCompile(`[0-9A-Za-z+/=_-]{16,}`)
	classRuns     = regexp.MustCompile(`[0-9]+|[a-z]+|[A-Z]+`)
	scriptTitle   = regexp.MustCompile(`^\s*--[ \t]*([\w-]{1,20})[ \t]*(?::|\r?\n)`)
	scriptCommand = regexp.MustCompile(`redis\.p?call\(\s*["'](\w{1,20})["']`)
)

// Speller spells the commands, replies and values of one trace. It always abbreviates a word the
// same way, and never gives two words the same abbreviation.
type Speller struct {
	full    bool
	scripts map[string]string // bodies, by SHA-1
	short   map[string]string // abbreviations, by word
	uses    map[string]int    // how many words were cut down to each stem
}

func newSpeller(t *model.Trace) *Speller {
	sp := &Speller{scripts: map[string]string{}, short: map[string]string{}, uses: map[string]int{}}
	for i := range t.Steps {
		for _, command := range t.Steps[i].Commands {
			if body, ok := sentScript(command); ok {
				sum := sha1.Sum([]byte(body))
				sp.scripts[hex.EncodeToString(sum[:])] = body
			}
		}
	}
	return sp
}

// Full returns a Speller that abbreviates nothing but scripts.
func (sp *Speller) Full() *Speller { return &Speller{full: true, scripts: sp.scripts} }

// Word spells one key, value or argument.
func (sp *Speller) Word(word model.Text) string {
	s := Word(word)
	if sp.full {
		return s
	}
	s = tokenPattern.ReplaceAllStringFunc(s, func(run string) string {
		// Names and numbers rarely change between digits, capitals and small letters this often.
		if len(classRuns.FindAllStringIndex(run, 6)) < 6 {
			return run
		}
		return sp.abbreviate(run, run[:tokenPrefix]+"…")
	})
	if runes := []rune(s); len(runes) > longestWord {
		return sp.abbreviate(s, string(runes[:longestWord/2])+"…"+string(runes[len(runes)-longestWord/4:]))
	}
	return s
}

func (sp *Speller) abbreviate(word, stem string) string {
	if _, known := sp.short[word]; !known {
		sp.short[word] = stem
		if sp.uses[stem]++; sp.uses[stem] > 1 {
			sp.short[word] = fmt.Sprintf("%s#%d", stem, sp.uses[stem])
		}
	}
	return sp.short[word]
}

// Words spells each word, with spaces between.
func (sp *Speller) Words(words []model.Text) string { return list(sp, words, " ", sp.Word) }

func list[T any](sp *Speller, items []T, separator string, spell func(T) string) string {
	var parts []string
	for i, item := range items {
		if i == longestList && !sp.full {
			parts = append(parts, fmt.Sprintf("(%d more)", len(items)-i))
			break
		}
		parts = append(parts, spell(item))
	}
	return strings.Join(parts, separator)
}

// Request spells the command, transaction or source call of a step.
func (sp *Speller) Request(s *model.Step) string {
	if len(s.Commands) == 0 {
		return sp.Words(s.Words)
	}
	return list(sp, s.Commands, "; ", sp.command)
}

func (sp *Speller) command(command []model.Text) string {
	if len(command) == 0 {
		return ""
	}
	name, args := sp.Word(model.Text(nameOf(command))), command[1:]
	if body, ok := sp.script(command); ok {
		name, args = name+" <"+scriptLabel(body)+">", command[min(3, len(command)):]
	} else if name == "SET" {
		args = slices.Clone(args)
		for i := 2; i < len(args); i++ {
			args[i] = upper(args[i]) // NX, PX and their like
		}
	}
	return strings.TrimSpace(name + " " + sp.Words(args))
}

func nameOf(command []model.Text) string {
	if len(command) == 0 {
		return ""
	}
	return string(upper(command[0]))
}

// upper is for keywords. Unlike strings.ToUpper, it keeps bytes that are not UTF-8.
func upper(word model.Text) model.Text {
	if !utf8.ValidString(string(word)) {
		return word
	}
	return model.Text(strings.ToUpper(string(word)))
}

// sentScript returns the script that a command carries.
func sentScript(command []model.Text) (string, bool) {
	switch name := nameOf(command); {
	case (name == "EVAL" || name == "EVAL_RO") && len(command) > 1:
		return string(command[1]), true
	case name == "SCRIPT" && len(command) == 3 && nameOf(command[1:]) == "LOAD":
		return string(command[2]), true
	default:
		return "", false
	}
}

// script returns the script that a command carries or names.
func (sp *Speller) script(command []model.Text) (string, bool) {
	if strings.HasPrefix(nameOf(command), "EVALSHA") && len(command) > 1 {
		body, ok := sp.scripts[strings.ToLower(string(command[1]))]
		return body, ok
	}
	return sentScript(command)
}

// scriptLabel is the one-word comment that opens a script, or else the commands that it calls.
func scriptLabel(body string) string {
	if title := scriptTitle.FindStringSubmatch(body); title != nil {
		return title[1]
	}
	var calls []string
	for _, call := range scriptCommand.FindAllStringSubmatch(body, 32) {
		if name := strings.ToLower(call[1]); !slices.Contains(calls, name) {
			calls = append(calls, name)
		}
	}
	if len(calls) > 3 {
		calls = append(calls[:3], "…")
	} else if len(calls) == 0 {
		return "script"
	}
	return strings.Join(calls, ",")
}

// Answer spells the reply or outcome of a step, or returns "" if it has none.
func (sp *Speller) Answer(s *model.Step) string {
	if s.Outcome != "" {
		return Escape(s.Outcome)
	}
	return sp.replies(s)
}

func (sp *Speller) replies(s *model.Step) string {
	var replies []resp.Value
	for rest := string(s.Reply); rest != ""; {
		reply, after, err := resp.Cut(rest)
		if err != nil {
			return sp.Word(s.Reply)
		}
		replies, rest = append(replies, reply), after
	}
	if n := len(replies); n > 1 && len(s.Commands) > 0 && nameOf(s.Commands[0]) == "MULTI" {
		replies = replies[n-1:] // the others only say QUEUED
	}
	return list(sp, replies, "; ", sp.reply)
}

func (sp *Speller) reply(v resp.Value) string {
	switch {
	case v.Null:
		return "nil"
	case v.Kind == resp.Array:
		return "[" + list(sp, v.Items, " ", sp.reply) + "]"
	case v.Kind == resp.Error && sp.full:
		return "error " + Escape(v.Text)
	case v.Kind == resp.Error:
		sentence, _, _ := strings.Cut(v.Text, ". ")
		return "error " + Escape(sentence)
	default:
		return sp.Word(model.Text(v.Text))
	}
}
