package support

import configv1 "github.com/openshift/api/config/v1"

// LargestMTU is the most that a platform's network carries, or 0 if that is up to its owner.
func LargestMTU(platform configv1.PlatformType) uint32 {
	return map[configv1.PlatformType]uint32{
		configv1.AWSPlatformType:          9001,
		configv1.AzurePlatformType:        9000,
		configv1.GCPPlatformType:          8896,
		configv1.AlibabaCloudPlatformType: 8500,
	}[platform]
}
