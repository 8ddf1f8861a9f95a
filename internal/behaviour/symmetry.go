package behaviour

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cachecheck/cachecheck/internal/instance"
)

// Group is a set of callers that make the same call, each alone in an instance. They are
// interchangeable if their random draws give nothing but tokens. Paired proves that, history by
// history, by running the code as every one of them.
type Group struct {
	// First is the number of the first member's call. The others follow.
	First int
	// Seeds has each member's seeds.
	Seeds [][]uint64
}

// Token is a word that differs from caller to caller.
type Token struct {
	// Kind is the same for the words that the members of a group send in the same place.
	Kind  int
	Group *Group
	// Member owns the word, and Words has each member's.
	Member int
	Words  []string
}

type symmetry struct {
	tokens map[string]*Token
	// longestFirst has the words of the tokens, so that one inside another is found last.
	longestFirst []string
	kinds        int
}

// Paired is Next for a member of a group. The node that it leads to has the Class of its twins.
func (t *Trie) Paired(n *Node, in Input, g *Group, member int) (*Edge, error) {
	own, err := t.Next(n, in, g.Seeds[member])
	if err != nil || own.paired || !own.Drew && n.twins == nil {
		return own, err
	}
	edges := make([]*Edge, len(g.Seeds))
	twins := make([]*Node, len(g.Seeds))
	for m := range edges {
		from, theirs := n, in
		if n.twins != nil {
			from = n.twins[m]
		}
		p := in.Payload.Payload
		p.Data = t.Swap(p.Data, g, member, m)
		theirs.Payload = t.Intern(p)
		if edges[m], err = t.Next(from, theirs, g.Seeds[m]); err != nil {
			return nil, err
		}
		twins[m] = edges[m].To
	}
	if !t.alike(edges, g) {
		return nil, ErrAsymmetric
	}
	for _, e := range edges {
		if e.paired = true; !e.To.Resting && e.To.twins == nil {
			e.To.twins, e.To.group, e.To.Class = twins, g, twins[0].Class
		}
	}
	return own, nil
}

// alike reports whether the members did the same, tokens aside, and notes the tokens.
func (t *Trie) alike(edges []*Edge, g *Group) bool {
	first := edges[0]
	for _, e := range edges[1:] {
		if e.To.Timer != first.To.Timer || e.To.Resting != first.To.Resting || e.To.Lingering != first.To.Lingering ||
			e.To.Sleeps != first.To.Sleeps || !slices.Equal(e.To.Timers, first.To.Timers) || e.To.Sighted != first.To.Sighted ||
			(e.Failure == nil) != (first.Failure == nil) || len(e.To.Subscriptions) > 0 ||
			!slices.Equal(e.Returns, first.Returns) || !slices.Equal(e.Abandoned, first.Abandoned) ||
			!slices.EqualFunc(e.Ops, first.Ops, sameShape) {
			return false
		}
	}
	for i, op := range first.Ops {
		for c, command := range op.Commands {
			for w := range command {
				words := make([]string, len(edges))
				for m, e := range edges {
					words[m] = e.Ops[i].Commands[c][w]
				}
				if t.sameOrToken(words, g) {
					continue
				}
				ttl, long := shortestIfLong(words, ttlUnit(command, w))
				if !long {
					return false
				}
				t.even(edges, i, c, w, ttl)
			}
		}
	}
	return true
}

func sameShape(a, b *Op) bool {
	return a.ID == b.ID && a.Kind == b.Kind && a.Watch == b.Watch && a.KeepScript == b.KeepScript &&
		(a.Kind == instance.Command || a.Meaning == b.Meaning) &&
		slices.EqualFunc(a.Commands, b.Commands, func(x, y []string) bool { return len(x) == len(y) })
}

// minToken is the length below which a word might turn up inside another by chance.
const minToken = 8

func (t *Trie) sameOrToken(words []string, g *Group) bool {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(words))))
	if distinct == 1 {
		return true
	}
	if known := t.tokens[words[0]]; known != nil {
		return known.Group == g && slices.Equal(known.Words, words)
	}
	for _, word := range words {
		// Redis gives a number meaning, as a TTL or a score.
		if _, err := strconv.ParseFloat(word, 64); err == nil || len(word) < minToken || len(word) != len(words[0]) || t.tokens[word] != nil {
			return false
		}
	}
	if distinct != len(words) {
		return false
	}
	if t.tokens == nil {
		t.tokens = map[string]*Token{}
	}
	t.kinds++
	for m, word := range words {
		t.tokens[word] = &Token{t.kinds, g, m, words}
	}
	t.longestFirst = slices.SortedFunc(maps.Keys(t.tokens), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b))
	})
	return true
}

// Rewrite returns text with each token in it replaced by what f makes of it.
func (t *Trie) Rewrite(text string, f func(*Token) string) string {
	if len(text) < minToken {
		return text
	}
	for _, word := range t.longestFirst {
		if before, after, ok := strings.Cut(text, word); ok {
			return t.Rewrite(before, f) + f(t.tokens[word]) + t.Rewrite(after, f)
		}
	}
	return text
}

// Swap returns text with the tokens of two members exchanged.
func (t *Trie) Swap(text string, g *Group, a, b int) string {
	return t.Rewrite(text, func(token *Token) string {
		switch {
		case token.Group == g && token.Member == a:
			return token.Words[b]
		case token.Group == g && token.Member == b:
			return token.Words[a]
		}
		return token.Words[token.Member]
	})
}

// Tokens returns the tokens in text.
func (t *Trie) Tokens(text string) []*Token {
	var found []*Token
	t.Rewrite(text, func(token *Token) string {
		found = append(found, token)
		return ""
	})
	return found
}
