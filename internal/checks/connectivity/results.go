package connectivity

import (
	"context"
	"errors"
	"net"
	"slices"
	"time"

	checkv1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	dialTimeout = 10 * time.Second
	// kept bounds each list in a status.
	kept = 10
	// refresh is how often a result that has not changed is written again.
	refresh = time.Hour
)

func dial(ctx context.Context, address string, now func() time.Time) checkv1.LogEntry {
	start := now()
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", address)
	result := checkv1.LogEntry{Start: metav1.NewTime(start), Latency: metav1.Duration{Duration: now().Sub(start)}}
	if err == nil {
		_ = conn.Close() // the connection was all that was asked
		result.Success, result.Reason, result.Message = true, checkv1.LogEntryReasonTCPConnect, "connected to "+address
		return result
	}
	result.Reason, result.Message = checkv1.LogEntryReasonTCPConnectError, err.Error()
	if _, lookup := errors.AsType[*net.DNSError](err); lookup {
		result.Reason = checkv1.LogEntryReasonDNSError
	}
	return result
}

// newest puts an entry at the head of a bounded list.
func newest[T any](list []T, entry T) []T {
	return slices.Concat([]T{entry}, list[:min(len(list), kept-1)])
}

// record adds a result to a status, and reports whether that is worth a write.
func record(status *checkv1.PodNetworkConnectivityCheckStatus, result checkv1.LogEntry) bool {
	log, reachable := &status.Failures, metav1.ConditionFalse
	if result.Success {
		log, reachable = &status.Successes, metav1.ConditionTrue
	}
	since := result.Start
	if len(status.Conditions) > 0 && status.Conditions[0].Status == reachable {
		if len(*log) > 0 && (*log)[0].Reason == result.Reason && result.Start.Sub((*log)[0].Start.Time) < refresh {
			return false
		}
		since = status.Conditions[0].LastTransitionTime
	}
	*log = newest(*log, result)
	status.Conditions = []checkv1.PodNetworkConnectivityCheckCondition{
		{Type: checkv1.Reachable, Status: reachable, Reason: result.Reason, Message: result.Message, LastTransitionTime: since},
	}
	switch open := len(status.Outages) > 0 && status.Outages[0].End.IsZero(); {
	case !result.Success && !open:
		status.Outages = newest(status.Outages, checkv1.OutageEntry{
			Start: result.Start, StartLogs: []checkv1.LogEntry{result}, Message: "unreachable",
		})
	case result.Success && open:
		outage := &status.Outages[0]
		outage.End, outage.EndLogs = result.Start, []checkv1.LogEntry{result}
		outage.Message = "reachable again after " + result.Start.Sub(outage.Start.Time).Round(time.Second).String()
	}
	return true
}
