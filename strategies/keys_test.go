package strategies

import (
	"strings"
	"testing"
)

// hashed returns the part of a key that decides its Redis Cluster slot.
func hashed(key string) string {
	if _, rest, opened := strings.Cut(key, "{"); opened {
		if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
			return tag
		}
	}
	return key
}

func TestKeysShareASlotAndNeverCollide(t *testing.T) {
	texts := []string{"", "k", "{", "}", "{}", "{k}", "}k{", "{k}:lock", "{k}:ver", "%", "%25", "%7B", "|", "t=k|k", "u=k", "t=k", "\xff"}
	c := &cache{protocol: fenced()}
	owners := map[string][3]string{}
	for _, tenant := range texts {
		for _, identity := range texts {
			for _, name := range texts {
				k, err := c.keyFor(WithIdentity(WithTenant(t.Context(), tenant), identity), name)
				if err != nil {
					t.Fatal(err)
				}
				for _, redisKey := range []string{k.cached, k.lock(), k.counter(), k.writers()} {
					if hashed(redisKey) != hashed(k.cached) {
						t.Errorf("%q and %q are in different slots", redisKey, k.cached)
					}
					if other, taken := owners[redisKey]; taken {
						t.Errorf("%q also belongs to %q", redisKey, other)
					}
					owners[redisKey] = [3]string{tenant, identity, name}
				}
			}
		}
	}
}
