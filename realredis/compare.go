package realredis

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cachecheck/cachecheck/internal/confine"
	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/internal/resp"
)

func (r *replayer) compareReplies(step model.Step, replies []resp.Value) error {
	rest := string(step.Reply)
	var queued []string
	for i, command := range commandsOf(step) {
		var want resp.Value
		var err error
		if want, rest, err = resp.Cut(rest); err != nil {
			return fmt.Errorf("the trace's reply to %s: %w", quote(command...), err)
		}
		name, got := confine.Name(command), replies[i]
		same := r.sameReply(name, step.Clocked, want, got)
		if name == "EXEC" && len(queued) > 0 && len(want.Items) == len(queued) && len(got.Items) == len(queued) {
			same = true
			for j, queuedName := range queued {
				same = same && r.sameReply(queuedName, step.Clocked, want.Items[j], got.Items[j])
			}
		}
		if !same {
			return differ(step, "the trace has the reply %s, but Redis gave %s", describe(want), describe(got))
		}
		if got.Kind == resp.Status && got.Text == "QUEUED" {
			queued = append(queued, name)
		} else {
			queued = nil
		}
	}
	if rest != "" {
		return differ(step, "the trace has more replies than commands")
	}
	return nil
}

func (r *replayer) sameReply(name string, clocked bool, want, got resp.Value) bool {
	if want.Kind != got.Kind || want.Null != got.Null || len(want.Items) != len(got.Items) {
		return false
	}
	size := confine.Unordered(name)
	switch {
	case want.Kind == resp.Error:
		return errorCode(want) == errorCode(got)
	case name == "TIME":
		return true
	case want.Kind == resp.Integer && want.Text != got.Text:
		// From a script, 0 and 1 are more likely a decision than a time.
		least := min(integer(want), integer(got))
		isTime := least > 1 || least >= 0 && strings.HasSuffix(name, "TTL")
		return clocked && isTime && r.near(integer(want), integer(got))
	case want.Kind != resp.Array:
		return want.Text == got.Text
	case size != 0 && !slices.ContainsFunc(want.Items, func(item resp.Value) bool { return item.Kind != resp.Bulk }):
		return slices.Equal(sortElements(want.Words(), size), sortElements(got.Words(), size))
	}
	return slices.EqualFunc(want.Items, got.Items, func(w, g resp.Value) bool { return r.sameReply(name, clocked, w, g) })
}

func errorCode(reply resp.Value) string {
	code, _, _ := strings.Cut(reply.Text, " ")
	return code
}

func (r *replayer) compareKeys(step model.Step) error {
	got, err := r.keys.read()
	if err != nil {
		return err
	}
	want := r.entries(step.State)
	either := maps.Clone(want)
	maps.Copy(either, got)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		if !want[name].sameContent(got[name]) || !r.near(want[name].expires, got[name].expires) {
			return differ(step, "the key %s is %s in the trace, but %s in Redis",
				quote(name), r.describeKey(want[name]), r.describeKey(got[name]))
		}
	}
	return nil
}

func (r *replayer) describeKey(e entry) string {
	if e.kind == "" {
		return "absent"
	}
	life := "no TTL"
	if e.expires != never {
		life = fmt.Sprint(time.Duration(e.expires-r.real(r.now))*time.Millisecond, " to live")
	}
	return fmt.Sprintf("the %s [%s] with %s", quote(e.kind), quote(e.items...), life)
}

// differ returns a Difference that begins by naming the step.
func differ(step model.Step, format string, args ...any) error {
	subject := step.Kind.String()
	if len(step.Commands) > 0 {
		var commands []string
		for _, command := range commandsOf(step) {
			commands = append(commands, quote(command...))
		}
		subject = strings.Join(commands, "; ")
	}
	return &model.Difference{What: fmt.Sprintf("%s at %v: ", subject, step.At) + fmt.Sprintf(format, args...)}
}

func describe(v resp.Value) string {
	switch {
	case v.Null && v.Kind == resp.Array:
		return "nil array"
	case v.Null:
		return "nil"
	case v.Kind == resp.Error:
		return fmt.Sprintf("error %.200q", v.Text)
	case v.Kind == resp.Bulk:
		return fmt.Sprintf("%.200q", v.Text)
	case v.Kind != resp.Array:
		return quote(v.Text)
	}
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		items[i] = describe(item)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// quote makes words safe and short enough for a terminal.
func quote(words ...string) string {
	const longest = 80
	quoted := make([]string, len(words))
	for i, word := range words {
		if len(word) > longest {
			word = word[:longest] + "..."
		}
		if quoted[i] = strconv.Quote(word); word != "" && len(quoted[i]) == len(word)+2 && !strings.Contains(word, " ") {
			quoted[i] = word
		}
	}
	return strings.Join(quoted, " ")
}
