package strategies

import (
	"context"
	"fmt"
	"strings"
)

// key names one row in the source and in Redis.
type key struct {
	row    string
	cached string // never empty and free of braces, so it can serve as a hash tag
}

// companion names a key in the same Redis Cluster slot as the cached row.
func (k key) companion(role string) string { return "{" + k.cached + "}:" + role }

func (k key) lock() string    { return k.companion("lock") }
func (k key) counter() string { return k.companion("ver") }
func (k key) writers() string { return k.companion("writers") }

func (c *cache) keyFor(ctx context.Context, name string) (key, error) {
	if c.checkKey != nil {
		if err := c.checkKey(name); err != nil {
			return key{}, fmt.Errorf("%w %.60q: %w", ErrInvalidKey, name, err)
		}
	}
	prefix := c.prefix
	if c.byTenant {
		prefix += segment("t", Tenant(ctx))
	}
	if c.byIdentity {
		prefix += segment("u", Identity(ctx))
	}
	return key{row: name, cached: prefix + escape(name)}, nil
}

// segment is one labelled part of a key's prefix, or nothing for an empty value.
func segment(label, value string) string {
	if value == "" {
		return ""
	}
	return label + "=" + escape(value) + "|"
}

// escape keeps users' text from passing for a prefix, a hash tag or a companion. Different texts
// stay different.
func escape(text string) string {
	const reserved = "%{}|"
	if text == "" {
		return "%"
	}
	if !strings.ContainsAny(text, reserved) {
		return text
	}
	var escaped []byte
	for _, b := range []byte(text) {
		if strings.IndexByte(reserved, b) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}
