//go:build types

package main

// The generator reads these as source. The imports only keep their modules in go.mod.
import (
	_ "github.com/k8snetworkplumbingwg/ipamclaims/pkg/crd/ipamclaims/v1alpha1"
	_ "github.com/k8snetworkplumbingwg/multi-networkpolicy/pkg/apis/k8s.cni.cncf.io/v1beta1"
	_ "github.com/k8snetworkplumbingwg/network-attachment-definition-client/pkg/apis/k8s.cni.cncf.io/v1"
	_ "github.com/k8snetworkplumbingwg/whereabouts/pkg/api/whereabouts.cni.cncf.io/v1alpha1"
	_ "github.com/metallb/frr-k8s/api/v1beta1"
	_ "github.com/openshift/api/network/v1"
	_ "sigs.k8s.io/network-policy-api/apis/v1alpha1"
)
