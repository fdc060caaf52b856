package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// choice is a flag with a fixed set of values, in any case.
type choice struct {
	value   string
	options []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.options, "|") }

func (c *choice) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(c.options, text) {
		return fmt.Errorf("must be one of %s", strings.Join(c.options, ", "))
	}
	c.value = text
	return nil
}

// mtuFlag is always decimal. pflag's own numbers would read 01400 as 768.
type mtuFlag uint32

func (m *mtuFlag) String() string { return strconv.Itoa(int(*m)) }
func (*mtuFlag) Type() string     { return "bytes" }

func (m *mtuFlag) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 31)
	if err != nil || value == 0 {
		return errors.New("must be a number of bytes, such as 1400")
	}
	*m = mtuFlag(value)
	return nil
}

// durationFlag is a duration that is not negative.
type durationFlag time.Duration

func (*durationFlag) Type() string { return "duration" }

func (d *durationFlag) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *durationFlag) Set(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return errors.New("must be a length of time, such as 90s or 2h")
	}
	*d = durationFlag(value)
	return nil
}
