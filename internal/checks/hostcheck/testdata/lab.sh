#!/bin/bash
# A host with a real NetworkManager, for networkmanager_test.go, which sources this in namespaces of its own.
# The host's root is /run/node, and the pod sees it at /run/host. Its NICs eth0 and eth1 lead to a switch,
# which is a namespace with a bridge, a DHCP server and the addresses 192.0.2.1 and 2001:db8::1.
set -euo pipefail
export PATH=$PATH:/usr/sbin:/sbin
root=/run/node

# It mounts over /run and deletes every link that it sees.
if (($$ != 1)); then
	echo "the lab must be the first process of its own namespaces" >&2
	exit 1
fi

on_host() { chroot $root "$@"; }
on_switch() { ip netns exec switch "$@"; }

# await COMMAND... waits for up to 20 seconds.
await() {
	for _ in {1..200}; do
		if "$@" >/dev/null 2>&1; then return; fi
		sleep 0.1
	done
	echo "timed out: $*" >&2
	tail -n 30 $root/run/log >&2
	return 1
}

# daemon COMMAND... runs a program of the host's until the next halt.
daemon() {
	chroot $root "$@" >>$root/run/log 2>&1 </dev/null &
	echo $! >>/run/daemons
}

# assemble PACKAGES lays the unpacked packages over this machine's /usr.
assemble() {
	mount --make-rprivate /
	mount -t tmpfs tmpfs /run
	mount -t proc proc /proc
	mkdir -p $root/{usr,etc,run,var,tmp,proc,sys,dev} /run/host
	mount -t overlay overlay -o "lowerdir=$1/usr:/usr" $root/usr
	ln -s usr/{bin,sbin,lib,lib64} $root
	ln -s ../run $root/var/run
	mount -t proc proc $root/proc
	# With a read-only /sys, NetworkManager does not wait for udev.
	mount -t sysfs -o ro sysfs $root/sys
	mount --rbind /dev $root/dev
	mount --rbind $root /run/host
	mount -o remount,bind,ro /run/host
	ip link set lo up
}

# wipe gives the host an empty disk.
wipe() {
	halt
	rm -rf "${root:?}"/{etc/*,var/lib}
	mkdir -p $root/etc/NetworkManager/{conf.d,system-connections} $root/var/lib/{NetworkManager,openvswitch}
	echo 'root:x:0:0::/:/bin/sh' >$root/etc/passwd
	echo 'root:x:0:' >$root/etc/group
	echo 0123456789abcdef0123456789abcdef >$root/etc/machine-id
	printf '[main]\nplugins=keyfile\nauth-polkit=false\ndns=none\nhostname-mode=none\n[device]\nmanaged=true\n' \
		>$root/etc/NetworkManager/NetworkManager.conf
	cat >$root/etc/bus.conf <<-END
		<busconfig><type>system</type><listen>unix:path=/run/dbus/system_bus_socket</listen><auth>EXTERNAL</auth>
		<policy context="default"><allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy>
		</busconfig>
	END
	: >/run/cmdline
	: >/run/dhcp
}

# profile NAME SETTING... saves a profile, and conf NAME LINE... a file of conf.d.
profile() {
	local file=$root/etc/NetworkManager/system-connections/$1.nmconnection
	on_host nmcli --offline connection add con-name "$@" >"$file"
	chmod 600 "$file"
}
conf() { printf '%s\n' "${@:2}" >"$root/etc/NetworkManager/conf.d/$1.conf"; }
dhcp_mtu() { echo "--dhcp-option=26,$1" >/run/dhcp; }
kernel_arguments() { echo "$*" >/run/cmdline; }

# halt ends the daemons and unplugs everything, so that no MTU is remembered.
halt() {
	local pid link
	touch /run/daemons
	while read -r pid; do kill -KILL "$pid" 2>/dev/null || true; done </run/daemons
	: >/run/daemons
	for link in $(ip -o link | sed -E 's/^[0-9]+: ([^:@]+).*/\1/'); do ip link delete "$link" 2>/dev/null || true; done
	ip netns delete switch 2>/dev/null || true
	rm -rf $root/run/* $root/var/lib/openvswitch/conf.db $root/var/lib/NetworkManager/*.lease
}

# boot DEVICE starts the host, and waits until that device is connected.
boot() {
	local i
	halt
	mkdir -p $root/run/{dbus,openvswitch}
	ip netns add switch
	on_switch ip link add switch mtu 9500 up type bridge
	for i in 0 1; do
		ip link add eth$i address 02:00:00:00:00:0$i type veth peer name port$i netns switch
		on_switch ip link set port$i mtu 9500 up
	done
	on_switch ip link set port0 master switch
	on_switch ip address add 192.0.2.1/24 dev switch
	on_switch ip address add 2001:db8::1/64 dev switch nodad
	# shellcheck disable=SC2046 # no option, or one
	ip netns exec switch chroot $root dnsmasq --no-daemon --user=root --group=root --port=0 --no-ping --leasefile-ro \
		--dhcp-range=192.0.2.10,192.0.2.99 $(cat /run/dhcp) >>$root/run/log 2>&1 </dev/null &
	echo $! >>/run/daemons
	if [[ -s /run/cmdline ]]; then
		# shellcheck disable=SC2046 # one word for each argument
		on_host /usr/lib/NetworkManager/nm-initrd-generator -- $(cat /run/cmdline)
	fi
	daemon dbus-daemon --config-file=/etc/bus.conf --nofork
	await test -S $root/run/dbus/system_bus_socket
	daemon NetworkManager --debug
	await connected "$1"
}

connected() { [[ $(on_host nmcli -g GENERAL.STATE device show "$1") == '100 (connected)' ]]; }

# bridge_over DEVICE moves the address to a br-ex, in profiles that have the names and the MTU that the MCO gives them.
# Debian's NetworkManager cannot drive Open vSwitch, so the bridge is Linux's, and only the database is real.
bridge_over() {
	local mtu mac name
	mtu=$(cat "$root/sys/class/net/$1/mtu") mac=$(cat "$root/sys/class/net/$1/address")
	add() { on_host nmcli connection add save no con-name "$@" connection.autoconnect no >/dev/null; }
	add ovs-if-br-ex type bridge ifname br-ex stp no 802-3-ethernet.mtu "$mtu" bridge.mac-address "$mac" ipv6.method disabled
	add ovs-if-phys0 type ethernet ifname "$1" master br-ex mtu "$mtu" connection.autoconnect-priority 100
	for name in ovs-if-phys0 ovs-if-br-ex; do
		on_host nmcli connection modify --temporary $name connection.autoconnect yes
	done
	on_host nmcli --wait 20 connection up ovs-if-phys0 >/dev/null
	await connected br-ex
	enter_bridge "$1"
}

# enter_bridge DEVICE tells Open vSwitch of a br-ex with that uplink and OVN's patch port.
enter_bridge() {
	on_host ovsdb-tool create /var/lib/openvswitch/conf.db /usr/share/openvswitch/vswitch.ovsschema
	daemon ovsdb-server /var/lib/openvswitch/conf.db --remote=punix:/run/openvswitch/db.sock
	await on_host ovs-vsctl --no-wait init
	on_host ovs-vsctl --no-wait add-br br-ex -- add-port br-ex "$1" -- add-port br-ex patch-br-ex-to-br-int
}

# force MTU DEVICE... leaves the host as a migration does, lowest device first.
force() {
	local device
	mkdir -p $root/etc/cno/mtu-migration/mtu $root/etc/systemd/system
	printf '[Service]\nEnvironment=TARGET_MTU=%s\n' "$1" >$root/etc/systemd/system/mtu-migration.service
	for device in "${@:2}"; do
		echo "ORIGINAL_MTU=$(cat "$root/sys/class/net/$device/mtu")" >"$root/etc/cno/mtu-migration/mtu/$device"
	done
	for device in "${@:2}"; do
		ip link set dev "$device" mtu "$1"
	done
}
