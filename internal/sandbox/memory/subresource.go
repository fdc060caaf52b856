package memory

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// SubResource refuses to create one, since only an API server can judge an eviction.
func (storeClient) SubResource(name string) client.SubResourceClient { return unserved{name: name} }

type unserved struct {
	// SubResourceClient is nil, as storeClient's Client is.
	client.SubResourceClient
	name string
}

func (u unserved) Create(context.Context, client.Object, client.Object, ...client.SubResourceCreateOption) error {
	return fmt.Errorf("the subresource %s needs an API server", u.name)
}
