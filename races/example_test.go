package races_test

import (
	"fmt"

	"github.com/cachecheck/cachecheck/races"
)

// A race is a plain struct: change it, and then give it to properties.Check.
func Example() {
	race := races.WriterCrash()
	race.Writers = 2
	race.Faults.Evict = 1
	fmt.Println(race.Name, race.Callers(), race.Faults)
	// Output: writer-crash 4 crash=1,evict=1
}

func ExampleNamed() {
	race, err := races.Named("leader-crash")
	if err != nil {
		panic(err)
	}
	for _, property := range race.Properties {
		fmt.Println(property.Name)
	}
	// Output:
	// recovers
	// bounded-loads=2
}
