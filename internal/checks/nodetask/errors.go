package nodetask

import (
	"errors"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The causes of an UnavailableError.
const (
	Forbidden = "Forbidden" // the user lacks a permission
	Denied    = "Denied"    // admission turns the pods away
	NoImage   = "NoImage"   // the cluster names no image, or no node can pull it
)

// UnavailableError says that the pods cannot run on this cluster at all, and that trying again will not help.
type UnavailableError struct {
	Cause string
	Err   error
}

func (e *UnavailableError) Error() string { return e.Err.Error() }
func (e *UnavailableError) Unwrap() error { return e.Err }

// NoAnswerError says that one node did not answer. It stops no other node, and Step does not return it.
type NoAnswerError struct {
	Node string
	// Reason is a clause, as in "the host probe was still Pending after 2m0s".
	Reason string
}

func (e *NoAnswerError) Error() string { return "on " + e.Node + ", " + e.Reason }

// BrokenError says that this run cannot finish, although a later one may.
type BrokenError struct{ Reason string }

func (e *BrokenError) Error() string { return e.Reason }

// Final reports whether an error from Step has ended the run: an UnavailableError or a BrokenError.
func Final(err error) bool {
	var unavailable *UnavailableError
	var broken *BrokenError
	return errors.As(err, &unavailable) || errors.As(err, &broken)
}

// refused covers RBAC and admission. A webhook denies with 400 unless it says otherwise, and a policy with 422.
func refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsInvalid(err)
}

// overQuota includes a quota so new that its use has not been counted yet.
func overQuota(err error) bool {
	return apierrors.IsForbidden(err) &&
		(strings.Contains(err.Error(), "exceeded quota") || strings.Contains(err.Error(), "status unknown for quota"))
}

// quotaFull is no UnavailableError, since a quota that is full now may have room later.
func quotaFull(refusal error) error {
	return &BrokenError{Reason: "a ResourceQuota has no room for the probes; raise it, or free some of it: " + oneLine(refusal.Error())}
}

func unavailableIfRefused(err error) error {
	if overQuota(err) {
		return quotaFull(err)
	}
	if !refused(err) {
		return err
	}
	// Admission answers 403 too. Only the authorizer's words are: User "x" cannot create resource "pods".
	if apierrors.IsForbidden(err) && strings.Contains(err.Error(), `" cannot `) {
		return &UnavailableError{Cause: Forbidden, Err: err}
	}
	return &UnavailableError{Cause: Denied, Err: err}
}

// Classify makes a Final error of a request's, if the cluster refused it.
func Classify(err error) error { return unavailableIfRefused(err) }
