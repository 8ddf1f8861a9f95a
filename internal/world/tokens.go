package world

import (
	"fmt"
	"slices"

	"github.com/cachecheck/cachecheck/internal/behaviour"
	"github.com/cachecheck/cachecheck/internal/digest"
	"github.com/cachecheck/cachecheck/internal/keyspace"
	"github.com/cachecheck/cachecheck/internal/store"
)

// shape is a content with the owners of its tokens left out.
type shape struct {
	sum    digest.Sum
	owners []int32 // the calls whose tokens appear, in order of appearance
	keys   []key   // by entry
}

func ownerOf(token *behaviour.Token) int32 { return int32(token.Group.First + token.Member) }

func (w *World) shapeOf(c *store.Content) *shape {
	sh := w.shapes.get(memoKey(c.ID, 0))
	if sh == nil {
		sh = w.newShape(c)
		w.shapes.put(memoKey(c.ID, 0), sh)
	}
	return sh
}

func (w *World) newShape(c *store.Content) *shape {
	w.mu.Lock()
	defer w.mu.Unlock()
	sh := new(shape)
	sh.sum = store.Digest(rewriteState(c.State, func(text string) string {
		return w.Trie.Rewrite(text, func(token *behaviour.Token) string {
			if !slices.Contains(sh.owners, ownerOf(token)) {
				sh.owners = append(sh.owners, ownerOf(token))
			}
			return fmt.Sprintf("\x00token %d of %d\x00", token.Kind, slices.Index(sh.owners, ownerOf(token)))
		})
	}))
	for _, e := range c.Entries {
		number := w.keyNumber(e.Key)
		sh.keys = append(sh.keys, w.keys[number])
	}
	return sh
}

func rewriteAll(words []string, f func(string) string) []string {
	rewritten := make([]string, len(words))
	for i, word := range words {
		rewritten[i] = f(word)
	}
	return rewritten
}

func rewriteState(state keyspace.State, f func(string) string) keyspace.State {
	state.Entries = slices.Clone(state.Entries)
	for i := range state.Entries {
		e := &state.Entries[i]
		e.Key, e.Items = f(e.Key), rewriteAll(e.Items, f)
	}
	return state
}

// leaksTo reports whether a token gets to where it is not renamed, when the given call gets the reply.
func (e *effect) leaksTo(call int32) bool {
	return e.leaks || slices.ContainsFunc(e.tokens, func(token *behaviour.Token) bool { return ownerOf(token) != call })
}

// vetTokens runs a request again with two owners' tokens exchanged. Unless the result differs in
// just that way, Redis has looked inside a token: a script has sorted, cut or hashed it.
func (w *World) vetTokens(before keyspace.State, req keyspace.Request, res keyspace.Result) {
	var tokens []*behaviour.Token
	collect := func(text string) string {
		tokens = append(tokens, w.Trie.Tokens(text)...)
		return text
	}
	for _, e := range res.State.Entries {
		collect(e.Key)
	}
	if len(tokens) > 0 {
		w.asymmetric = true // properties see the names of keys
		return
	}
	for _, command := range req.Commands {
		rewriteAll(command, collect)
	}
	if rewriteState(before, collect); len(tokens) == 0 {
		return
	}
	first := tokens[0]
	other := (first.Member + 1) % len(first.Words)
	for _, token := range tokens {
		if token.Group == first.Group && token.Member != first.Member {
			other = token.Member
		}
	}
	swap := func(text string) string { return w.Trie.Swap(text, first.Group, first.Member, other) }
	req.Commands = slices.Clone(req.Commands)
	for i, command := range req.Commands {
		req.Commands[i] = rewriteAll(command, swap)
	}
	swapped := w.store.Machine().Exec(rewriteState(before, swap), req)
	if swapped.Reply != swap(res.Reply) || store.Digest(swapped.State) != store.Digest(rewriteState(res.State, swap)) {
		w.asymmetric = true
	}
}
