package confine

import (
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/yuin/gopher-lua/parse"
)

// meterName is the function that a metered script calls. A script cannot guess it, so cannot shadow it.
var meterName = "meter_" + rand.Text()

// meter makes every loop turn and function call in a script call the sandbox's meter first: Redis
// has no way to stop a script that has written. The result is spelt anew from the script's tokens,
// so that Redis cannot find code in what was read here as a string or a comment.
func meter(body string) string {
	if strings.HasPrefix(body, "#!") { // the flags of Redis 7
		body = "--" + body
	}
	var out strings.Builder
	scanner, lexer := parse.NewScanner(strings.NewReader(body), "script"), &parse.Lexer{}
	line, inHeader := 1, false
	for {
		token, err := scanner.Scan(lexer)
		if err != nil {
			return "malformed token" // does not compile
		}
		if token.Type == parse.EOF {
			return out.String()
		}
		for ; line < token.Pos.Line; line++ {
			out.WriteByte('\n')
		}
		switch token.Type {
		case parse.TString:
			writeQuoted(&out, token.Str)
		case '.': // the scanner gives it no text
			out.WriteByte('.')
		default:
			out.WriteString(token.Str)
		}
		out.WriteByte(' ')
		bodyBegins := inHeader && token.Type == ')'
		if bodyBegins || token.Type == parse.TDo || token.Type == parse.TRepeat {
			out.WriteString(meterName + "(); ")
		}
		inHeader = token.Type == parse.TFunction || inHeader && !bodyBegins
	}
}

func writeQuoted(out *strings.Builder, text string) {
	out.WriteByte('"')
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(out, `\%03d`, b)
		} else {
			out.WriteByte(b)
		}
	}
	out.WriteByte('"')
}
