package races_test

import (
	"strings"
	"testing"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/races"
)

func TestEveryRaceIsValidAndFoundByName(t *testing.T) {
	for _, info := range races.Catalogue() {
		race, err := races.Named(strings.ToUpper(info.Scenario.Name))
		if err == nil {
			_, err = model.Complete(race)
		}
		if err != nil || race.Name != info.Scenario.Name || race.Properties == nil || race.RaceFaults != race.Faults {
			t.Errorf("%s: got %+v, %v", info.Scenario.Name, race, err)
		}
	}
}

func TestEveryFaultHasARace(t *testing.T) {
	var covered model.Faults
	for fault := range model.NumFaults {
		for _, info := range races.Catalogue() {
			*model.Budget(&covered, fault) += *model.Budget(&info.Scenario.Faults, fault)
		}
		if *model.Budget(&covered, fault) == 0 {
			t.Errorf("no race has the fault %s", fault)
		}
	}
}

func TestUnknownRaceGetsTheValidOnes(t *testing.T) {
	if _, err := races.Named("stampede"); err == nil || !strings.Contains(err.Error(), "cold-stampede, update-then-delete") {
		t.Errorf("got %v", err)
	}
}
