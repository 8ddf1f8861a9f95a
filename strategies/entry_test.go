package strategies

import "testing"

// Whatever Redis holds must decode or fail, and any value must come back from its own encoding.
func FuzzEntry(f *testing.F) {
	for _, seed := range []string{"", "blue", "~", "~|", "~v=3,absent|a|b", "~load=99999999999999999999|x"} {
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, versioned bool) {
		_, _ = decode(text)
		c, want := new(cache), entry{value: text}
		if c.keepsVersion = versioned; versioned {
			want.version = int64(len(text))
		}
		packed, _ := c.pack(want)
		if got, err := decode(packed); err != nil || got != want {
			t.Errorf("%q decodes to %+v, %v", packed, got, err)
		}
	})
}
