package cluster

import (
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

// UnknownFieldsError reports an edit with fields that this cluster's API does not have, and would prune.
type UnknownFieldsError struct{ Fields []string }

func (e *UnknownFieldsError) Error() string {
	return "this cluster's API has no field " + strings.Join(e.Fields, ", ")
}

// Status makes apierrors.IsInvalid true of the error, as it is of the server's answer.
func (e *UnknownFieldsError) Status() metav1.Status {
	return metav1.Status{
		Status: metav1.StatusFailure, Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid, Message: e.Error(),
	}
}

// Denied reports whether the API server has refused a write for what it says, or for who sent it, so that retrying cannot help.
func Denied(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

var unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)

// withUnknownFieldsNamed replaces a strict decoding error, which quotes the whole object, by the fields that it is about.
func withUnknownFieldsNamed(err error) error {
	if !Denied(err) {
		return err
	}
	// The quoted object comes first, and a user's text in it must not be taken for the server's.
	start := strings.LastIndex(err.Error(), "strict decoding error: ")
	if start < 0 {
		return err
	}
	unknown := &UnknownFieldsError{}
	for _, match := range unknownField.FindAllStringSubmatch(err.Error()[start:], -1) {
		unknown.Fields = append(unknown.Fields, match[1])
	}
	if len(unknown.Fields) == 0 {
		return err
	}
	return unknown
}

// checkNothingPruned compares what a write set with the server's answer.
// Kubernetes 1.24, which is OpenShift 4.11, ignores strict field validation.
func checkNothingPruned[Spec any](before, sent, answer *Spec) error {
	edits, err := specdiff.Changes(before, sent)
	if err != nil {
		return err
	}
	differences, err := specdiff.Changes(sent, answer)
	if err != nil {
		return err
	}
	pruned := &UnknownFieldsError{}
	for _, difference := range differences {
		missing := len(difference.To) == 0 && string(difference.From) != "{}"
		edited := slices.ContainsFunc(edits, func(edit specdiff.Change) bool { return edit.Field == difference.Field })
		if missing && edited {
			pruned.Fields = append(pruned.Fields, difference.Field)
		}
	}
	if len(pruned.Fields) == 0 {
		return nil
	}
	return pruned
}
