package bench_test

import (
	"fmt"
	"slices"
	"strings"
)

// table has a row for each measure, in the order that they were first taken.
type table []row

type row struct {
	measure, unit string
	values        map[string]float64
}

func (t *table) add(measure, unit, operator string, value float64) {
	if !slices.ContainsFunc(*t, func(r row) bool { return r.measure == measure }) {
		*t = append(*t, row{measure, unit, map[string]float64{}})
	}
	(*t)[slices.IndexFunc(*t, func(r row) bool { return r.measure == measure })].values[operator] = value
}

func (t table) String() string {
	var text strings.Builder
	text.WriteString("| Measure | Ours | Stock | Stock / ours |\n|---|---|---|---|\n")
	for _, r := range t {
		ratio := ""
		if r.values[ours] > 0 && r.values[stock] > 0 {
			ratio = fmt.Sprintf("%.1f", r.values[stock]/r.values[ours])
		}
		fmt.Fprintf(&text, "| %s | %s | %s | %s |\n", r.measure, r.cell(ours), r.cell(stock), ratio)
	}
	return text.String()
}

func (r row) cell(operator string) string {
	value, taken := r.values[operator]
	switch {
	case !taken:
		return ""
	case value == 0 || value >= 10:
		return strings.TrimSpace(fmt.Sprintf("%.0f %s", value, r.unit))
	}
	return strings.TrimSpace(fmt.Sprintf("%.2f %s", value, r.unit))
}
