package rows

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Escape makes any bytes safe to show on one line. Control characters, bidi and other invisible
// marks, and bytes that are not UTF-8 are spelled as in a Go string.
func Escape[T ~string](text T) string {
	var b strings.Builder
	for rest := string(text); rest != ""; {
		r, size := utf8.DecodeRuneInString(rest)
		if r != utf8.RuneError && strconv.IsPrint(r) {
			b.WriteString(rest[:size])
		} else {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(rest[:size]), `"`))
		}
		rest = rest[size:]
	}
	return b.String()
}

// Word shows one key, value or argument in full, in quotes if its ends would be unclear without.
func Word[T ~string](word T) string {
	s := string(word)
	if s == "" || s == "nil" || s[0] == '"' || strings.ContainsAny(s, ` \`) || Escape(s) != s {
		return strconv.Quote(s)
	}
	return s
}
