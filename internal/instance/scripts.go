package instance

import (
	"crypto/sha1"
	"encoding/hex"
	"slices"
	"strings"
)

// scripts keeps Redis's script cache out of the state, for code that cannot tell what is in it: code
// that answers NOSCRIPT with EVAL, as Script.Run does. Its EVALSHA is refused at first, at no step,
// and turned into EVAL from then on.
type scripts struct {
	known   map[string]script // by SHA-1
	refused []refusal         // in this step, and not yet sent whole
	// resends has the senders that have answered a refusal with EVAL.
	resends []string
	// counted says that the code has counted on the cache in some other way.
	counted bool
}

type script struct {
	body string
	// loaded says that the code sent it with SCRIPT LOAD, so that Redis is to keep it.
	loaded bool
}

type refusal struct{ hash, sender string }

// refuses reports whether the command is to get NOSCRIPT.
func (s *scripts) refuses(words []string, sender string) bool {
	unknown := strings.HasPrefix(words[0], "EVALSHA") && len(words) > 1 && s.known[words[1]].body == ""
	if unknown {
		s.refused = append(s.refused, refusal{words[1], sender})
	}
	return unknown
}

// manage notes a SCRIPT command.
func (s *scripts) manage(words []string) {
	if subcommand(words, "LOAD") && len(words) == 3 {
		s.known[sha(words[2])] = script{body: words[2], loaded: true}
	} else {
		s.counted = true
	}
}

// resolve notes an EVAL, or turns an EVALSHA into one. It reports whether Redis is to keep the script.
func (s *scripts) resolve(words []string, sender string) (keep bool) {
	if !strings.HasPrefix(words[0], "EVALSHA") {
		hash := sha(words[1])
		if i := slices.IndexFunc(s.refused, func(r refusal) bool { return r.hash == hash }); i >= 0 {
			s.resends = append(s.resends, s.refused[i].sender)
			s.refused = slices.Delete(s.refused, i, i+1)
		}
		s.known[hash] = script{words[1], s.known[hash].loaded}
		return s.known[hash].loaded
	}
	known := s.known[words[1]]
	if !known.loaded && known.body != "" {
		words[0], words[1] = strings.Replace(words[0], "EVALSHA", "EVAL", 1), known.body
	}
	s.counted = s.counted || !known.loaded && (known.body == "" || !slices.Contains(s.resends, sender))
	return false
}

// endStep reports whether the code depends on the cache after all.
func (s *scripts) endStep() bool {
	s.counted, s.refused = s.counted || len(s.refused) > 0, s.refused[:0]
	return s.counted
}

func sha(body string) string {
	sum := sha1.Sum([]byte(body))
	return hex.EncodeToString(sum[:])
}
