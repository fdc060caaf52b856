#!/usr/bin/env bash
# Runs the operator from this machine, in place of the one deployed in a cluster.
set -euo pipefail

namespace=openshift-network-operator
deployment='network-operator'

usage() {
	cat <<USAGE
Usage: CLUSTER_DIR=DIR $0 [options] [-- operator flags]

If DIR holds a cluster (auth/kubeconfig, or a sandbox's kubeconfig), stop its
network operator and run this one. If DIR is new, first create a cluster there.

  -c DIR       the same as CLUSTER_DIR
  -n sdn|ovn   the network type; by default the cluster's or the install-config's
  -m IMAGE     the image of that network plugin

For a new cluster:
  -f FILE      the install-config; without one the installer asks
  -i PROGRAM   the installer; openshift-install by default
  -w           wait for Enter once the manifests are generated, to edit them
  HACK_MINIMIZE=1 leaves out monitoring, tuning, samples and the marketplace

OPERATOR names a built operator to run. An exported *_IMAGE replaces the cluster's.
USAGE
}

say() { printf '%s\n' "$@" >&2; }

die() {
	say "$0: $*"
	exit 1
}

misused() {
	say "$0: $*" "$(usage)"
	exit 2
}

parse() {
	local option OPTIND
	dir=${CLUSTER_DIR:-} network='' plugin_image='' install_config='' installer=openshift-install pause=false
	while getopts :c:n:m:f:i:wh option; do
		case $option in
		c) dir=$OPTARG ;;
		n) network=$OPTARG ;;
		m) plugin_image=$OPTARG ;;
		f) install_config=$OPTARG ;;
		i) installer=$OPTARG ;;
		w) pause=true ;;
		h) usage && exit 0 ;;
		:) misused "-$OPTARG needs a value" ;;
		*) misused "unknown option -$OPTARG" ;;
		esac
	done
	shift $((OPTIND - 1))
	[[ $# == 0 || $1 == -* ]] || misused "unexpected argument $1"
	operator_flags=("$@")
	[[ $* != *--kubeconfig* ]] || misused "the kubeconfig is always the one in CLUSTER_DIR"
	case $network in
	'') ;;
	ovn) network=OVNKubernetes ;;
	sdn) network=OpenShiftSDN ;;
	*) misused "-n takes sdn or ovn, not $network" ;;
	esac
	[[ -n $dir ]] || misused "CLUSTER_DIR is not set"
	[[ $dir == /* ]] || dir=$PWD/$dir
}

kube() { "$client" --kubeconfig "$kubeconfig" --request-timeout=30s "$@"; }

# The ClusterVersion, in the cluster or in the installer's manifest. Both take kubectl's flags.
get_live() { kube get clusterversion version "$@"; }
patch_live() { kube patch clusterversion version --type=json -p "$1" >&2; }
get_manifest() { "$client" --kubeconfig /dev/null patch --local -f "$dir/manifests/cvo-overrides.yaml" --type=merge -p '{}' "$@"; }
patch_manifest() {
	local file=$dir/manifests/cvo-overrides.yaml patched
	patched=$("$client" --kubeconfig /dev/null patch --local -f "$file" --type=json -p "$1" -o yaml)
	printf '%s\n' "$patched" >"$file"
}

# unmanage live|manifest NAMESPACE DEPLOYMENT: has the cluster version operator leave
# a Deployment alone, keeping the other overrides. Sets override to the entry's path.
unmanage() {
	local entries entry index=0
	local value="{\"group\":\"apps\",\"kind\":\"Deployment\",\"namespace\":\"$2\",\"name\":\"$3\",\"unmanaged\":true}"
	entries=$("get_$1" -o 'jsonpath={range .spec.overrides[*]}{.group}/{.kind}/{.namespace}/{.name}{"\n"}{end}')
	for entry in $entries; do
		[[ $entry != "apps/Deployment/$2/$3" ]] || break
		index=$((index + 1))
	done
	override=/spec/overrides/$index
	if [[ -z $entries ]]; then
		"patch_$1" "[{\"op\":\"add\",\"path\":\"/spec/overrides\",\"value\":[$value]}]"
	elif [[ $entry == "apps/Deployment/$2/$3" ]]; then
		"patch_$1" "[{\"op\":\"add\",\"path\":\"$override/unmanaged\",\"value\":true}]"
	else
		"patch_$1" "[{\"op\":\"add\",\"path\":\"$override\",\"value\":$value}]"
	fi
}

# Anything else may be what is left of a cluster, which a new install would orphan.
require_new_dir() {
	local file
	for file in "$dir"/*; do
		[[ ! -e $file || ${file##*/} == install-config.yaml* ]] ||
			die "$dir has no kubeconfig, but holds ${file##*/}; name a cluster's folder or a new one"
	done
}

write_install_config() {
	local config=$dir/install-config.yaml key='^([[:space:]]+networkType:)[[:space:]]*[^[:space:]#]*'
	mkdir -p "$dir"
	if [[ -n $install_config && ! $install_config -ef $config ]]; then
		install -m 600 "$install_config" "$config"
	elif [[ ! -f $config ]]; then
		"$installer" create install-config --dir "$dir"
	fi
	[[ -z $network ]] || grep -Eq "$key" "$config" || die "-n needs a networkType line under networking in $config"
	# The installer deletes the file that it reads.
	install -m 600 "$config" "$config.bak"
	[[ -z $network ]] || sed -E "s/$key/\\1 $network/" "$config.bak" >"$config"
}

write_manifests() {
	"$installer" create manifests --dir "$dir"
	unmanage manifest "$namespace" "$deployment"
	if [[ ${HACK_MINIMIZE:-0} != 0 ]]; then
		say "HACK_MINIMIZE: the cluster will run, but the installer will not see it finish."
		unmanage manifest openshift-monitoring cluster-monitoring-operator
		unmanage manifest openshift-cluster-node-tuning-operator cluster-node-tuning-operator
		unmanage manifest openshift-cluster-samples-operator cluster-samples-operator
		unmanage manifest openshift-marketplace marketplace-operator
	fi
	if $pause; then
		say "Edit the manifests in $dir/manifests, then press Enter."
		read -r || die "no answer, so no cluster was created"
	fi
}

# A client whose kubeconfig names no server would look for one elsewhere.
names_a_server() { [[ -s $kubeconfig && -n $(kube config view --minify -o 'jsonpath={.clusters[0].cluster.server}') ]]; }

release() { get_live -o 'jsonpath={.status.desired.version}'; }

awaits_operator() {
	names_a_server && [[ -n $(release) ]] && kube get "namespace/$namespace" networks.config.openshift.io/cluster \
		customresourcedefinition/networks.operator.openshift.io
}

create_cluster() {
	local pid alive
	command -v "$installer" >/dev/null || die "$installer is not installed; name the installer with -i"
	write_install_config
	write_manifests
	# In a process group of its own, so that restarting the operator does not end the install.
	set -m
	"$installer" create cluster --dir "$dir" </dev/null >"$dir/installer.log" 2>&1 &
	pid=$!
	set +m
	say "The installer is process $pid, and logs to $dir/installer.log. It outlives this script." \
		"To remove the cluster: $(printf '%q ' "$installer" destroy cluster --dir "$dir")" "Waiting for the API server."
	while true; do
		kill -0 "$pid" 2>/dev/null && alive=true || alive=false
		! awaits_operator &>/dev/null || return 0
		$alive || die "the installer ended before the cluster was up; see $dir/installer.log"
		sleep 2
	done
}

# Exports the deployed operator's release and images. A cluster that this script created has no Deployment.
take_environment() {
	local variables name value
	RELEASE_VERSION=$(release)
	export RELEASE_VERSION
	variables=$(kube get deployment "$deployment" -n "$namespace" --ignore-not-found \
		-o 'jsonpath={range .spec.template.spec.containers[0].env[*]}{.name}={.value}{"\n"}{end}')
	[[ -n $variables ]] && deployed=true || deployed=false
	$deployed || say "No operator is deployed, so each *_IMAGE that is not exported is the public OKD image."
	while IFS='=' read -r name value; do
		if [[ $name =~ ^[A-Z][A-Z0-9_]*_IMAGE$ && -n ${!name:-} ]]; then
			say "Using the exported $name=${!name}"
		elif [[ $name =~ ^([A-Z][A-Z0-9_]*_IMAGE|RELEASE_VERSION|APISERVER_OVERRIDE_(HOST|PORT))$ ]]; then
			export "$name=$value"
		fi
	done <<<"$variables"
}

choose_plugin() {
	local running
	running=$(kube get networks.config.openshift.io cluster -o 'jsonpath={.spec.networkType}')
	[[ -z $network || $network == "$running" ]] || die "the cluster runs $running, and -n cannot change that"
	[[ -n $plugin_image ]] || return 0
	case $running in
	OVNKubernetes) export OVN_IMAGE=$plugin_image ;;
	OpenShiftSDN) export SDN_IMAGE=$plugin_image ;;
	*) die "-m has no use: the operator does not deploy $running" ;;
	esac
}

stop_deployed_operator() {
	local command
	command=$(printf '%q ' "$client" --kubeconfig "$kubeconfig")
	unmanage live "$namespace" "$deployment"
	say "" "The cluster cannot upgrade until this is undone. To undo it, stop this operator and run:" \
		"  ${command}patch clusterversion version --type=json -p '[{\"op\":\"test\",\"path\":\"$override/name\",\"value\":\"$deployment\"},{\"op\":\"remove\",\"path\":\"$override\"}]'"
	if $deployed; then
		say "  ${command}scale deployment $deployment -n $namespace --replicas=1" ""
		kube scale deployment "$deployment" -n "$namespace" --replicas=0 >&2
	fi
}

main() {
	local hack create=false
	parse "$@"
	client=$(command -v oc || command -v kubectl) || die "neither oc nor kubectl is installed"

	kubeconfig=$dir/auth/kubeconfig
	if [[ ! -e $kubeconfig && -e $dir/kubeconfig ]]; then
		kubeconfig=$dir/kubeconfig
	elif [[ ! -e $kubeconfig ]]; then
		require_new_dir
		create=true
	fi
	# Nothing started from here may find another cluster.
	export KUBECONFIG=$kubeconfig
	unset KUBERNETES_MASTER KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT APISERVER_OVERRIDE_HOST APISERVER_OVERRIDE_PORT

	# Built first, so that a compile error does not leave the cluster without an operator.
	if [[ -z ${OPERATOR:-} ]]; then
		hack=$(dirname "$0")
		OUTPUT='' "$hack/build-go.sh"
		OPERATOR=$hack/../_output/$(go env GOOS)/$(go env GOARCH)/cluster-network-operator
	fi
	local start=("$OPERATOR" start --kubeconfig "$kubeconfig" ${operator_flags[@]+"${operator_flags[@]}"})
	"${start[@]}" --help >/dev/null || die "the operator cannot start with these flags"

	if $create; then
		create_cluster
	elif [[ -n $install_config ]] || $pause; then
		say "$dir holds a cluster already, so -f and -w have no effect."
	fi
	names_a_server || die "$kubeconfig names no server"
	take_environment
	choose_plugin
	stop_deployed_operator
	POD_NAME=local-$HOSTNAME exec "${start[@]}"
}

main "$@"
