package luavm

import (
	"errors"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// formatNumber is C's %.*g.
func formatNumber(n lua.LNumber, digits int) string {
	if text, ok := nonFinite(n); ok {
		return text
	}
	return strconv.FormatFloat(float64(n), 'g', digits, 64)
}

func nonFinite(n lua.LNumber) (string, bool) {
	switch f := float64(n); {
	case math.IsNaN(f):
		return "nan", true
	case math.IsInf(f, 1):
		return "inf", true
	case math.IsInf(f, -1):
		return "-inf", true
	}
	return "", false
}

// parseNumber is C's strtod over a whole string.
func parseNumber(text string) (lua.LNumber, bool) {
	text = strings.Trim(text, " \t\n\v\f\r")
	if strings.ContainsAny(text, "xX") && !strings.ContainsAny(text, "pP") {
		text += "p0" // Go wants an exponent after hexadecimal digits
	}
	f, err := strconv.ParseFloat(text, 64)
	return lua.LNumber(f), !errors.Is(err, strconv.ErrSyntax) && !strings.Contains(text, "_")
}

// asText turns a number into a string, and leaves any other value as it is.
func asText(v lua.LValue) lua.LValue {
	if n, ok := v.(lua.LNumber); ok {
		return lua.LString(formatNumber(n, 14))
	}
	return v
}

// asNumber turns a string that spells a number into one, and leaves any other value as it is.
func asNumber(v lua.LValue) lua.LValue {
	if text, ok := v.(lua.LString); ok {
		if n, ok := parseNumber(string(text)); ok {
			return n
		}
	}
	return v
}
