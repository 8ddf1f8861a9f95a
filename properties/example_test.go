package properties_test

import (
	"fmt"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/schedule"
)

func ExampleParse() {
	property, _ := properties.Parse("bounded-wait=1500ms")
	fmt.Println(property.Name)

	_, err := properties.Parse("bounded-loads=many")
	fmt.Println(err)
	// Output:
	// bounded-wait=1.5s
	// the property bounded-loads needs a whole number, 0 or more, but got "many"
}

// A property is a function of events and a memory, so it can be tried without a search.
func ExampleBoundedLoads() {
	property := properties.BoundedLoads(1)
	memory := &schedule.Memory{Shared: map[string]int64{}}
	load := schedule.Event{Kind: schedule.Loading, Role: schedule.Reader, Key: "k"}
	fmt.Println(property.Observe(load, memory))
	fmt.Println(property.Observe(load, memory))
	// Output:
	// <nil>
	// this is load 2 of k, and the bound is 1
}
