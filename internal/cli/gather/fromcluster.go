package gather

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
)

// OutlineOfCluster reads a live cluster.
func OutlineOfCluster(ctx context.Context, from client.Reader) (*Outline, error) {
	live := &liveOrigin{from: from}
	outline, err := readOutline(ctx, live)
	if err != nil {
		return nil, err
	}
	outline.Gaps = append(outline.Gaps, live.forbidden...)
	return outline, nil
}

type liveOrigin struct {
	from client.Reader
	// forbidden names what the copy goes without.
	forbidden []string
}

func (l *liveOrigin) place(s source, name string) string {
	if name == "" {
		return "the cluster's " + s.String()
	}
	return name + " of the cluster's " + s.String()
}

func (l *liveOrigin) find(ctx context.Context, s source) (items []found, _ error) {
	name := ""
	if len(s.only) > 0 {
		name = s.only[0]
	}
	objects, err := l.read(ctx, s, name)
	switch {
	case kube.Absent(err):
		return nil, nil
	case apierrors.IsForbidden(err) && s.dispensable():
		l.forbidden = append(l.forbidden, l.place(s, name)+", which you may not read")
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", l.place(s, name), err)
	}
	for _, object := range objects {
		items = append(items, found{object, l.place(s, object.GetName())})
	}
	return items, nil
}

func (l *liveOrigin) read(ctx context.Context, s source, name string) ([]unstructured.Unstructured, error) {
	if name == "" {
		return s.list(ctx, l.from)
	}
	object, err := s.get(ctx, l.from, name)
	return []unstructured.Unstructured{object}, err
}

// dispensable reports whether an outline can do without a source.
func (s source) dispensable() bool {
	return s.kind == budgets().kind || s.kind == configMaps().kind || s.kind == clusterOperators().kind
}
