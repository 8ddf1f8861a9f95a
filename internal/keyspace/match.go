package keyspace

// Match reports whether text matches a Redis glob pattern, as in PSUBSCRIBE and KEYS. It takes at
// most len(pattern) × len(text) steps.
func Match(pattern, text string) bool {
	if text == "" {
		return pattern == "" // in Redis, not even a star matches the empty text
	}
	p, t := 0, 0
	afterStar, starEnd := -1, 0 // only the latest star ever needs to take more
	for t < len(text) {
		if p < len(pattern) && pattern[p] == '*' {
			p++
			afterStar, starEnd = p, t
			continue
		}
		if width, ok := matchByte(pattern[p:], text[t]); ok {
			p, t = p+width, t+1
			continue
		}
		if afterStar < 0 {
			return false
		}
		starEnd++
		p, t = afterStar, starEnd
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte matches c with the first element of pattern, and returns that element's width.
func matchByte(pattern string, c byte) (width int, ok bool) {
	switch {
	case pattern == "":
		return 0, false
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '[':
		return matchClass(pattern, c)
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == c
	}
	return 1, pattern[0] == c
}

// matchClass matches c with the [class] that starts pattern. An unclosed class takes all the rest.
func matchClass(pattern string, c byte) (width int, ok bool) {
	i := 1
	negated := i < len(pattern) && pattern[i] == '^'
	if negated {
		i++
	}
	for ; i < len(pattern) && pattern[i] != ']'; i++ {
		switch {
		case pattern[i] == '\\' && i+1 < len(pattern):
			i++
			ok = ok || pattern[i] == c
		case i+2 < len(pattern) && pattern[i+1] == '-':
			ok = ok || min(pattern[i], pattern[i+2]) <= c && c <= max(pattern[i], pattern[i+2])
			i += 2
		default:
			ok = ok || pattern[i] == c
		}
	}
	return min(i+1, len(pattern)), ok != negated
}
