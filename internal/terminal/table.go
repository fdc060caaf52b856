package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

const (
	// gutter is the space between two columns.
	gutter = 2
	// readable is the least width that a table's last column is wrapped in.
	readable = 24
)

// Table writes rows in aligned columns. On a Screen the last column is wrapped, or if that is not enough,
// the cells that do not fit go beneath their row. A first row in capitals holds the headings.
func Table(w io.Writer, rows [][]string) {
	s := ScreenOf(w)
	shown := make([][]string, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			shown[i] = append(shown[i], s.show(cell))
		}
	}
	if width := s.columns(); width > 0 || s.Colour {
		for _, line := range fitTable(shown, width) {
			fmt.Fprintln(s, strings.TrimRight(line, " "))
		}
		return
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, gutter, ' ', 0)
	for _, row := range shown {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(s, strings.TrimRight(line, " \n"))
	}
}

// fitTable lays out rendered cells. A width of 0 is no limit.
func fitTable(rows [][]string, width int) (lines []string) {
	starts := columnStarts(rows)
	last := len(starts) - 2
	if last < 0 {
		return nil
	}
	needed := min(starts[last+1]-gutter-starts[last], readable)
	if isHeadings(rows[0], last+1) {
		needed = max(needed, widestWord(rows, last))
	}
	lastHasRoom := width == 0 || starts[last]+needed <= width
	if !lastHasRoom && isHeadings(rows[0], last+1) {
		return spill(rows, starts, width)
	}
	for _, row := range rows {
		if lastHasRoom && len(row) > 0 {
			lines = append(lines, wrapLastCell(row, starts, width)...)
		} else {
			lines = append(lines, wrapHanging(strings.Join(row, " "), width)...)
		}
	}
	return lines
}

// widestWord is the least width that a column can be wrapped in.
func widestWord(rows [][]string, column int) (widest int) {
	for _, row := range rows {
		if column < len(row) {
			for word := range strings.FieldsSeq(row[column]) {
				widest = max(widest, columnsOf(word))
			}
		}
	}
	return widest
}

// columnStarts gives where each column begins, and then where one more would.
func columnStarts(rows [][]string) []int {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], columnsOf(cell))
		}
	}
	starts := []int{0}
	for i, width := range widths {
		starts = append(starts, starts[i]+width+gutter)
	}
	return starts
}

func isHeadings(row []string, columns int) bool {
	return len(row) == columns && !slices.ContainsFunc(row, func(cell string) bool { return cell == "" || cell != strings.ToUpper(cell) })
}

func wrapLastCell(row []string, starts []int, width int) []string {
	last := len(row) - 1
	lines := wrap(row[last], max(width-starts[last], 0), 0)
	for i := range lines {
		if i == 0 {
			lines[i] = align(row[:last], starts) + lines[i]
		} else {
			lines[i] = strings.Repeat(" ", starts[last]) + lines[i]
		}
	}
	return lines
}

// align pads each cell up to the next column.
func align(cells []string, starts []int) string {
	var line strings.Builder
	for i, cell := range cells {
		line.WriteString(cell + strings.Repeat(" ", starts[i+1]-starts[i]-columnsOf(cell)))
	}
	return line.String()
}

// spill keeps the columns that fit, and gives each other cell that says something a line under its heading's name.
func spill(rows [][]string, starts []int, width int) (lines []string) {
	kept := 1
	for kept+1 < len(starts) && starts[kept+1]-gutter <= width {
		kept++
	}
	headings := rows[0]
	lines = []string{align(headings[:kept], starts)}
	for _, row := range rows[1:] {
		lines = append(lines, align(row[:min(kept, len(row))], starts))
		for i := kept; i < len(row); i++ {
			// A row of a tree keeps its place in that.
			indent := strings.Repeat(" ", len(row[0])-len(strings.TrimLeft(row[0], " "))+4)
			if row[i] != "" && row[i] != "-" {
				lines = append(lines, wrapHanging(indent+strings.ToLower(headings[i])+": "+row[i], width)...)
			}
		}
	}
	return lines
}
