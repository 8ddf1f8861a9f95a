package races

import (
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
)

// ManyKeys has three readers on two instances read three cold keys.
func ManyKeys() schedule.Scenario {
	return race("many-keys", schedule.Scenario{Instances: 2, Readers: 3, Keys: 3}, properties.IndependentKeys())
}

// TwoTenants has two identities in each of two tenants read the same key.
func TwoTenants() schedule.Scenario {
	return race("two-tenants", schedule.Scenario{Instances: 2, Readers: 4, Tenants: 2, Identities: 2}, properties.Isolation())
}
