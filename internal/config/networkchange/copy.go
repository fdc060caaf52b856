package networkchange

import "github.com/google/uuid"

// IDOfCopy is the cluster ID of a sandbox that copies the cluster with this one. No real cluster comes by it, and the original's cannot be had from it.
func IDOfCopy(original string) string {
	return uuid.NewSHA1(uuid.NameSpaceURL, []byte(Group+"/copy-of/"+original)).String()
}

// IsCopyOf reports whether c is a sandbox's copy of another cluster, on which that cluster's changes may be rehearsed.
func (c Cluster) IsCopyOf(original Cluster) bool {
	return original.ID != "" && c.ID == IDOfCopy(original.ID)
}
