package migrations

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func proofsIn(plan Plan) string {
	var all []string
	for i, step := range plan.Steps {
		for _, proof := range step.Proofs {
			text := fmt.Sprintf("%d:%s", i+1, proof.Name)
			for _, part := range []struct {
				set  bool
				text string
			}{
				{proof.HostMTU != 0, fmt.Sprint("=", proof.HostMTU)}, {proof.AtLeast, "+"},
				{proof.RaisedTo != 0, fmt.Sprint("^", proof.RaisedTo)}, {proof.Required, "!"},
			} {
				if part.set {
					text += part.text
				}
			}
			all = append(all, text)
		}
	}
	return strings.Join(all, " ")
}

func TestAPlanAsksForTheProofsThatItRestsOn(t *testing.T) {
	aged := func(r *Request) { r.Facts.HostMTU.ReadAt = r.Facts.Now.Add(-48 * time.Hour) }
	stated := func(r *Request) {
		r.Overruled, r.Facts.HostMTU = new(r.Facts.HostMTU), HostMTU{Value: 9000, Source: "--host-mtu"}
	}
	jumbo := func(r *Request) { r.Hosts = Uplink{MTU: 9000} }
	lowered := func(r *Request) { r.Facts.HostMTU.Value, r.Hosts = 9000, Uplink{MTU: 1500} }
	from1400 := func(mtu uint32, tweaks ...func(*Request)) Request {
		return request(ovn(1400, disabled), ovn(mtu, disabled), tweaks...)
	}
	for name, c := range map[string]struct {
		request Request
		proofs  string
		// refusal is what becomes of the request where no proof can be made.
		refusal string
	}{
		"an update":       {request(ovn(1400, disabled), ovn(1400, disabled, debug)), "", ""},
		"a forced change": {from1400(1300, forced), "", ""},
		"a decrease":      {from1400(1300), "2:mtu", ""},
		"a rise":          {request(ovn(1300, disabled), ovn(1400, disabled)), "1:hosts=1500 2:mtu", ""},
		"a host rise":     {from1400(8900, jumbo), "1:hosts^9000 2:lasting-mtu=9000 2:paths=9000 2:mtu=9000", ""},
		"a host decrease": {
			request(ovn(8900, disabled), ovn(1400, disabled), lowered), "1:hosts^1500 2:lasting-mtu=1500 2:mtu=1500", "",
		},
		"a rise begun by hand": {
			request(ovn(1400, disabled, migrating(8900, 9000)), ovn(8900, disabled), stated),
			"1:lasting-mtu=9000+ 1:paths=9000 1:mtu", "",
		},
		"a figure above an old reading":  {from1400(8900, aged, stated), "1:hosts=9000 2:mtu", ""},
		"a figure above a fresh reading": {from1400(8900, stated), "1:hosts=9000! 2:mtu", "--machine-mtu"},
		"a decrease on such a figure":    {from1400(1300, stated), "1:hosts=9000! 2:mtu", "--machine-mtu"},
		"IPsec that makes room":          {request(ovn(1400, disabled), ovn(1400, full)), "4:mtu 4:ipsec", ""},
		"IPsec that has room":            {request(ovn(1354, disabled), ovn(1354, full)), "1:hosts=1500 2:mtu 2:ipsec", ""},
		"the same on an old reading": {
			request(ovn(1354, disabled), ovn(1354, full), aged), "1:hosts=1500! 2:mtu 2:ipsec", "too old",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan, err := For(c.request)
			if (err != nil) != (c.refusal != "") || !strings.Contains(fmt.Sprint(err), c.refusal) || proofsIn(plan) != "" {
				t.Errorf("without proofs: got %q and %v, want the refusal %q", proofsIn(plan), err, c.refusal)
			}
			c.request.Prove = true
			if plan, err = For(c.request); err != nil || proofsIn(plan) != c.proofs {
				t.Errorf("got %q and %v, want %q", proofsIn(plan), err, c.proofs)
			}
		})
	}
}

func TestARiseThatDoesNotFitOffersToRaiseTheHostsFirst(t *testing.T) {
	_, err := For(request(ovn(1400, disabled), ovn(8900, disabled)))
	before, _, _ := strings.Cut(fmt.Sprint(err), "--host-mtu")
	if !strings.Contains(before, "--machine-mtu 9000") {
		t.Errorf("got %v", err)
	}
}
