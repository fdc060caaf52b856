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

// format gives each operator a column, and each of the others a second with its ratio to ours.
func (t table) format(operators []string) string {
	others := operators[1:]
	header := append([]string{"measure"}, operators...)
	for _, other := range others {
		header = append(header, other+" / "+ours)
	}
	lines := [][]string{header, slices.Repeat([]string{"---"}, len(header))}
	for _, r := range t {
		cells := []string{r.measure}
		for _, operator := range operators {
			cells = append(cells, r.cell(operator))
		}
		for _, other := range others {
			cells = append(cells, r.ratio(other))
		}
		lines = append(lines, cells)
	}
	var text strings.Builder
	for _, cells := range lines {
		fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | "))
	}
	return text.String()
}

func (r row) ratio(other string) string {
	if r.values[ours] == 0 || r.values[other] == 0 {
		return ""
	}
	return fmt.Sprintf("%.2f", r.values[other]/r.values[ours])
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
