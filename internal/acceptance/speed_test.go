package acceptance

import (
	"testing"

	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/schedule"
	"github.com/cachecheck/cachecheck/strategies"
)

// BenchmarkCheck times code of each kind: all in sight, with a goroutine, and with package-level state.
func BenchmarkCheck(b *testing.B) {
	for name, factory := range map[string]strategies.Factory{"stateless": newUsers, "janitor": newTiers, "package": newArticles} {
		for _, race := range []schedule.Scenario{races.UpdateThenDelete(), races.ColdStampede(), races.LeaderPause()} {
			b.Run(name+"-"+race.Name, func(b *testing.B) {
				var result schedule.Result
				for b.Loop() {
					result = schedule.Explore(b, factory, race)
				}
				b.ReportMetric(float64(result.Executions), "runs")
			})
		}
	}
	b.Run("package-holds", func(b *testing.B) {
		for b.Loop() {
			if result := schedule.Explore(b, newArticles, warm, properties.Converges()); result.Verdict != schedule.Holds {
				b.Fatal(schedule.Report(result))
			}
		}
	})
}
