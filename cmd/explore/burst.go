package main

import (
	"encoding/json"

	"github.com/redis/go-redis/v9/logging"
	"github.com/spf13/cobra"

	"github.com/cachecheck/cachecheck/internal/burstpage"
	"github.com/cachecheck/cachecheck/internal/burstplan"
)

func newBurstCommand() *cobra.Command {
	var (
		plan     burstplan.Plan
		asJSON   bool
		htmlPath string
	)
	cmd := &cobra.Command{
		Use:   "burst --strategy S[,S...]",
		Short: "Measure a stampede on a real Redis",
		Long: `Release callers together against a real Redis, in wall-clock time, and report
loads, latency, errors, Redis commands and pool wait. Each strategy runs once on
each number of instances.

Redis is a private redis-server, unless --redis-url names an empty database.
Loads take 50 ms, in a stand-in or in a PostgreSQL table that is dropped after.`,
		Example: `  explore burst --strategy naive,single-flight,fenced --instances 1,4,12
  explore burst --strategy redis-lock --instances 2 --inject crash
  explore burst --strategy naive,fenced --expired --html burst.html
  explore burst --strategy naive --postgres postgres://me@localhost/test`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			logging.Disable() // go-redis would log each failed dial beside the error returned
			plan.Spread = htmlPath != ""
			report, err := plan.Execute(cmd.Context())
			if err == nil && htmlPath != "" {
				err = burstpage.Write(htmlPath, report)
			}
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(report)
			}
			return report.WriteText(cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&plan.Strategies, "strategy", nil, "the strategies `S[,S...]` to compare")
	flags.IntVar(&plan.Callers, "callers", 100, "release `N` callers in all")
	flags.IntSliceVar(&plan.Instances, "instances", []int{1}, "spread them over `N[,N...]` instances")
	flags.IntVar(&plan.Keys, "keys", 1, "spread them over `N` keys")
	flags.BoolVar(&plan.Expired, "expired", false, "use keys that have just expired, not cold ones")
	flags.StringVar((*string)(&plan.Inject), "inject", "", "inject a `FAULT`: crash, outage or slow-load")
	flags.StringVar(&plan.RedisURL, "redis-url", "", "use the empty Redis database at this `URL`")
	flags.StringVar(&plan.PostgresURL, "postgres", "", "load from the PostgreSQL at this `URL`")
	flags.BoolVar(&asJSON, "json", false, "print one JSON object")
	flags.StringVar(&htmlPath, "html", "", "also write a page of charts to `FILE`")
	cobra.CheckErr(cmd.MarkFlagRequired("strategy"))
	return cmd
}
