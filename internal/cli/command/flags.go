package command

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
)

// Choice is a flag with a fixed set of values, in any case.
type Choice struct {
	Value   string
	Options []string
}

// String implements pflag.Value.
func (c *Choice) String() string { return c.Value }

// Type implements pflag.Value.
func (c *Choice) Type() string { return strings.Join(c.Options, "|") }

// Set implements pflag.Value.
func (c *Choice) Set(text string) error {
	text = strings.ToLower(text)
	if !slices.Contains(c.Options, text) {
		return fmt.Errorf("must be one of %s", strings.Join(c.Options, ", "))
	}
	c.Value = text
	return nil
}

// MTUFlag is always decimal. pflag's own numbers would read 01400 as 768.
type MTUFlag uint32

// String implements pflag.Value.
func (m *MTUFlag) String() string { return strconv.Itoa(int(*m)) }

// Type implements pflag.Value.
func (*MTUFlag) Type() string { return "bytes" }

// Set implements pflag.Value.
func (m *MTUFlag) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 31)
	if err != nil || value == 0 {
		return errors.New("must be a number of bytes, such as 1400")
	}
	*m = MTUFlag(value)
	return nil
}

// DurationFlag is a duration that is not negative.
type DurationFlag time.Duration

// Type implements pflag.Value.
func (*DurationFlag) Type() string { return "duration" }

// String implements pflag.Value.
func (d *DurationFlag) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

// Set implements pflag.Value.
func (d *DurationFlag) Set(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return errors.New("must be a length of time, such as 90s or 2h")
	}
	*d = DurationFlag(value)
	return nil
}

// PlatformFlag is a platform type, in any case.
type PlatformFlag configv1.PlatformType

// String implements pflag.Value.
func (p *PlatformFlag) String() string { return string(*p) }

// Type implements pflag.Value.
func (*PlatformFlag) Type() string { return "name" }

// Set implements pflag.Value.
func (p *PlatformFlag) Set(text string) error {
	known := strings.Fields("AWS Azure BareMetal GCP Libvirt OpenStack None VSphere oVirt IBMCloud KubeVirt EquinixMetal " +
		"PowerVS AlibabaCloud Nutanix External")
	i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, text) })
	if i < 0 {
		return fmt.Errorf("must be one of %s", strings.Join(known, ", "))
	}
	*p = PlatformFlag(known[i])
	return nil
}
