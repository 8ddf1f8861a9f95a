package main

import (
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/cachecheck/cachecheck/internal/model"
	"github.com/cachecheck/cachecheck/properties"
	"github.com/cachecheck/cachecheck/races"
	"github.com/cachecheck/cachecheck/strategies"
)

type entry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

// sections are the kinds of name, each with the flag that takes one.
var sections = []struct{ title, flag string }{
	{"strategies", "strategy"}, {"races", "race"}, {"properties", "property"}, {"faults", "faults"},
}

func catalogue() map[string][]entry {
	all := map[string][]entry{}
	for _, info := range strategies.Catalogue() {
		all["strategies"] = append(all["strategies"], entry{info.Name, info.Summary})
	}
	for _, info := range races.Catalogue() {
		all["races"] = append(all["races"], entry{info.Scenario.Name, info.Summary})
	}
	for _, info := range properties.Catalogue() {
		all["properties"] = append(all["properties"], entry{strings.TrimSuffix(info.Name+"="+info.Bound, "="), info.Summary})
	}
	for f := range model.NumFaults {
		all["faults"] = append(all["faults"], entry{f.String(), f.Effect()})
	}
	return all
}

func newListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the strategies, races, properties and faults",
		Example: "  explore list",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			all, out := catalogue(), cmd.OutOrStdout()
			if asJSON {
				return json.NewEncoder(out).Encode(all)
			}
			table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
			for _, section := range sections {
				fmt.Fprintf(table, "%s:\n", section.title)
				for _, e := range all[section.title] {
					fmt.Fprintf(table, " %s\t%s\n", e.Name, e.Summary)
				}
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

// completeNames has the shell offer names for the command's flags that take them.
func completeNames(cmd *cobra.Command) {
	for _, section := range sections {
		if cmd.Flag(section.flag) == nil {
			continue
		}
		_ = cmd.RegisterFlagCompletionFunc(section.flag, func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			var names []cobra.Completion
			for _, e := range catalogue()[section.title] {
				names = append(names, cobra.CompletionWithDesc(e.Name, e.Summary))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		}) // fails only for a flag that is missing or has one already
	}
}
