#!/bin/bash
# Describes this host's way to other nodes, in the file REPORT. It changes nothing. HOST is the host's root.
#
#   bridge configure-ovs|nmstate|other|none
#   migration TARGET-MTU
#   device NAME kind= mtu= max= lower= mac= driver= boot= original= lease=
#   profile DEVICE name= store=disk|kernel|memory mtu= dhcp=
#   default file= section= match= mtu= stop=
#   others NAME,...|-
#   unread REASON
#   path ADDRESS CARRIES
set -euo pipefail
shopt -s inherit_errexit nullglob
# The root file system is read-only, and bash may want a file for a here-string.
export PATH=$PATH:/usr/sbin:/sbin LC_ALL=C TMPDIR=/dev/shm

fail() {
	echo "$1" >&2
	exit 1
}

for program in ip chroot timeout ${PEERS:+python3}; do
	command -v "$program" >/dev/null || fail "the image has no $program"
done

# The host's own programs match its daemons, whatever the image's age.
on_host() { timeout 20 chroot "$HOST" "$@"; }
nm() { on_host nmcli --escape no "$@"; }

# field KEY VALUE prints one attribute, unless it is empty or zero.
field() {
	local value=${2//%/%25}
	value=${value//[[:space:]]/%20}
	[[ -z $value || $value == 0 ]] || printf ' %s=%s' "$1" "$value"
}

# after WORD TEXT prints the word that follows another in a line from ip.
after() {
	if [[ $2 =~ \ $1\ ([^ ]+) ]]; then echo "${BASH_REMATCH[1]}"; fi
}

# names_in prints the devices in a list from ip -o link.
names_in() { sed -E 's/^[0-9]+: ([^:@]+).*/\1/'; }

# kind_of DETAILS prints a link's kind, which ip puts first on the third line. A NIC has none.
kind_of() {
	local kind
	read -r kind _ < <(cut -d "\\" -f 3 <<<"$1")
	case $kind in
	'' | *_slave | altname | alias | vf) echo ethernet ;;
	*) echo "$kind" ;;
	esac
}

# lower_of DEVICE KIND DETAILS prints the devices that carry another's packets.
lower_of() {
	local port
	case $2 in
	openvswitch)
		# Patch ports are no links, and internal ports lead nowhere.
		for port in $ovs_ports; do
			if details=$(ip -d -o link show dev "$port" 2>/dev/null) && [[ $(kind_of "$details") != openvswitch ]]; then
				echo "$port"
			fi
		done
		;;
	bond | team | bridge) ip -o link show master "$1" | names_in ;;
	vlan | macvlan)
		if [[ $3 =~ ^[0-9]+:\ [^:@]+@([^:]+): && $3 != *link-netns* ]]; then echo "${BASH_REMATCH[1]}"; fi
		;;
	esac
}

# boot_profile DEVICE prints the profile that NetworkManager will choose at boot: of those that fit the device and
# connect by themselves, the one of highest priority, and then the one used last. configure-ovs deletes its own first.
boot_profile() {
	local fitting uuid autoconnect name file own
	fitting=$(nm -g CONNECTIONS.AVAILABLE-CONNECTIONS device show "$1")
	while IFS=: read -r _ _ uuid autoconnect; do
		[[ $autoconnect == yes ]] || continue
		# Without a carrier, a device has no available profile.
		[[ $fitting == *"$uuid"* || $bindings$'\n' == *"$uuid"$'\n'"$1"$'\n'* ]] || continue
		own=$(nm -g connection.id,connection.type,802-3-ethernet.mtu connection show uuid "$uuid")
		name=${own%%$'\n'*}
		[[ $own != *$'\n'ovs-port* && $own != *$'\n'ovs-bridge* ]] || continue
		[[ $bridge != configure-ovs || ! $name =~ ^ovs-if-(br-ex|phys)[01]?$|-slave-ovs-clone$ ]] || continue
		file=$(sed -n "s/^$uuid://p" <<<"$profile_files")
		printf 'profile %s' "$1"
		field name "$name"
		field store "$(store_of "$file")"
		field mtu "$(sed -n '3s/^\([0-9]*\)$/\1/p' <<<"$own")"
		[[ $(nm -g ipv4.method connection show uuid "$uuid") != auto ]] || field dhcp yes
		echo
		return
	done <<<"$profiles"
}

store_of() {
	if [[ -n $1 && $1 != /run/* && $1 != /var/run/* ]]; then
		echo disk
	elif grep -qs 'origin=nm-initrd-generator' "$HOST${1#/var}"; then
		echo kernel
	else
		echo memory
	fi
}

# describe DEVICE prints a device, and then those under it.
describe() {
	local device=$1 details kind lower state='' managed=yes next
	[[ -z ${described[$device]:-} ]] || return 0
	described[$device]=yes
	details=$(ip -d -o link show dev "$device")
	kind=$(kind_of "$details")
	[[ $device != br-ex || -z $ovs_ports ]] || kind=openvswitch
	lower=$(lower_of "$device" "$kind" "$details")
	if [[ -z $unread ]]; then
		state=$(nm -t -f GENERAL.DRIVER,GENERAL.NM-MANAGED,DHCP4 device show "$device")
		[[ $state == *NM-MANAGED:yes* ]] || managed=no
	fi
	printf 'device %s' "$device"
	field kind "$kind"
	field mtu "$(after mtu "$details")"
	field max "$(after maxmtu "$details")"
	field lower "${lower//$'\n'/,}"
	[[ $kind != ethernet ]] || field mac "$(mac_of "$details")"
	field driver "$(sed -n 's/^GENERAL.DRIVER://p' <<<"$state" | head -n 1)"
	[[ $device != "$stock_uplink" ]] || field boot "$stock_mtu"
	[[ -z $target ]] || field original "$(sed -n 's/^ORIGINAL_MTU=//p' "$HOST/etc/cno/mtu-migration/mtu/$device" 2>/dev/null)"
	field lease "$(sed -n 's/^DHCP4.*:interface_mtu = //p' <<<"$state" | head -n 1)"
	echo
	if [[ -z $unread && $managed == yes ]]; then
		boot_profile "$device"
	fi
	for next in $lower; do
		describe "$next"
	done
}

# others prints the NICs, bonds, VLANs and bridges that were not described, unless there are too many.
others() {
	local details name list=''
	while IFS= read -r details; do
		name=$(names_in <<<"$details")
		if [[ -z ${described[$name]:-} && $(kind_of "$details") =~ ^(ethernet|bond|team|vlan|bridge)$ ]]; then
			list+=${list:+,}$name
		fi
	done < <(ip -d -o link show | grep link/ether | grep -v '[\]  *veth ')
	((${#list} > 1000)) || echo "others ${list:--}"
}

# mac_of DETAILS prints the address that a NIC was made with, the only kind that NetworkManager matches.
mac_of() {
	local word address
	for word in permaddr perm_hwaddr link/ether; do
		address=$(after $word "$1")
		[[ -z $address ]] || break
	done
	echo "$address"
}

# defaults prints the sections that can give an MTU. NetworkManager merges its files, and lists the section that wins
# first, except that the plain [connection] leads the list and comes last.
defaults() {
	local line section='' match='' mtu='' stop='' last='' text
	while IFS= read -r line; do
		case $line in
		'['*)
			if [[ $section == connection* && -n $mtu$stop ]]; then
				text=default$(field file "$(file_of "$section")")$(field section "$section")
				text+=$(field match "$match")$(field mtu "$mtu")$(field stop "$stop")
				if [[ $section == connection ]]; then last=$text; else echo "$text"; fi
			fi
			section=${line#[} section=${section%%]*} match='' mtu='' stop=''
			;;
		# An empty list matches nothing.
		match-device=*) match=${line#*=} match=${match:-except:*} ;;
		ethernet.mtu=*) if [[ $line =~ =\ *([0-9]+)\ *$ ]]; then mtu=${BASH_REMATCH[1]}; fi ;;
		stop-match=yes | stop-match=true | stop-match=on | stop-match=1) stop=yes ;;
		esac
	done <<<"$configuration"$'\n[end]'
	[[ -z $last ]] || echo "$last"
}

# file_of SECTION prints the last file that has a section, and prefers one that sets an MTU.
file_of() {
	local file any='' with_mtu=''
	for file in "$HOST"/{usr/lib,run}/NetworkManager/conf.d/*.conf "$HOST"/etc/NetworkManager/{NetworkManager,conf.d/*}.conf; do
		grep -qsF "[$1]" "$file" || continue
		any=${file#"$HOST"}
		if grep -q '^ *ethernet\.mtu' "$file"; then with_mtu=$any; fi
	done
	echo "${with_mtu:-$any}"
}

# probe LIMIT ADDRESS... prints the largest packet that each peer answers. A migration caps every route, and RHEL's
# ping cannot pass a cap; a socket in "probe" mode can. The peer's reply is split by its own cap, and so gets back.
probe() {
	python3 -c '
import os, select, socket, struct, sys, time
from concurrent.futures import ThreadPoolExecutor

IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, PMTUDISC_PROBE = 10, 23, 3

def checksum(data):
    data += b"\0" * (len(data) % 2)
    total = sum(struct.unpack("!%dH" % (len(data) // 2), data))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    return ~total & 0xFFFF

def passes(peer, size):
    six = ":" in peer
    token = os.urandom(8)
    body = token + b"\0" * (size - (48 if six else 28) - len(token))
    request, reply = (128, 129) if six else (8, 0)
    header = lambda total: struct.pack("!BBHHH", request, 0, total, os.getpid() & 0xFFFF, size)
    packet = header(0 if six else checksum(header(0) + body)) + body
    family, protocol = (socket.AF_INET6, socket.IPPROTO_ICMPV6) if six else (socket.AF_INET, socket.IPPROTO_ICMP)
    with socket.socket(family, socket.SOCK_RAW, protocol) as s:
        level, option = (socket.IPPROTO_IPV6, IPV6_MTU_DISCOVER) if six else (socket.IPPROTO_IP, IP_MTU_DISCOVER)
        s.setsockopt(level, option, PMTUDISC_PROBE)
        for _ in range(3):
            deadline = time.monotonic() + 0.2
            try:
                s.sendto(packet, (peer, 0))
                while select.select([s], [], [], max(0, deadline - time.monotonic()))[0]:
                    data = s.recv(65535)
                    data = data if six else data[(data[0] & 15) * 4:]
                    if data[0] == reply and data[8:16] == token:
                        return True
            except OSError:
                time.sleep(0.2)
    return False

def carries(peer):
    good, bad = 68, int(sys.argv[1])
    if not any(passes(peer, good) for _ in range(5)):
        return 0
    if any(passes(peer, bad) for _ in range(3)):
        return bad
    while bad - good > 1:
        size = (good + bad) // 2
        good, bad = (size, bad) if passes(peer, size) else (good, size)
    return good

with ThreadPoolExecutor() as pool:
    for peer, size in zip(sys.argv[2:], pool.map(carries, sys.argv[2:])):
        print("path", peer, size)
' "$@"
}

routed_device() {
	local route
	if [[ -n $PEERS ]]; then
		route=$(ip -o route get "${PEERS%% *}")
	else
		route=$(ip -4 -o route show default && ip -6 -o route show default)
	fi
	[[ $route == *' dev '* ]] || fail "there is no br-ex, and no route to other nodes"
	after dev "$route"
}

survey() {
	local top=br-ex bridge=none unread='' stock_uplink='' stock_mtu='' ovs_ports='' target=''
	local profiles='' profile_files='' bindings='' configuration='' mtu
	local -A described=()

	if profiles=$(nm -g AUTOCONNECT-PRIORITY,TIMESTAMP,UUID,AUTOCONNECT connection show 2>&1); then
		profiles=$(sort -s -t : -k 1,1nr -k 2,2nr <<<"$profiles")
		profile_files=$(nm -g UUID,FILENAME connection show)
		# shellcheck disable=SC2046 # one argument for each profile
		[[ -z $profiles ]] || bindings=$(nm -g connection.uuid,connection.interface-name connection show $(cut -d : -f 3 <<<"$profiles"))
		configuration=$(on_host NetworkManager --print-config)
	else
		unread=${profiles:-no answer} unread=${unread//$'\n'/ }
	fi

	if ip link show dev br-ex >/dev/null 2>&1; then
		bridge=other
		ovs_ports=$(on_host ovs-vsctl --timeout=10 list-ifaces br-ex)
		if [[ -e $HOST/etc/nmstate/openshift/applied ]]; then
			bridge=nmstate
		elif stock_uplink=$(nm -g connection.interface-name connection show id ovs-if-phys0 2>/dev/null); then
			# configure-ovs wrote this at boot, from what it found on the uplink.
			stock_mtu=$(nm -g 802-3-ethernet.mtu connection show id ovs-if-phys0 | tr -dc 0-9)
			bridge=configure-ovs ovs_ports=$stock_uplink
		elif [[ -n $unread && -e $HOST/run/NetworkManager/system-connections/ovs-if-phys0.nmconnection ]]; then
			bridge=configure-ovs
		fi
	else
		top=$(routed_device)
	fi
	echo "bridge $bridge"

	target=$(sed -n 's/^Environment=TARGET_MTU=//p' "$HOST/etc/systemd/system/mtu-migration.service" 2>/dev/null || true)
	[[ -z $target ]] || echo "migration $target"

	describe "$top"
	others
	if [[ -n $unread ]]; then echo "unread ${unread:0:200}"; else defaults; fi

	if [[ -n $PEERS ]]; then
		mtu=$(after mtu "$(ip -o link show dev "$top")")
		# shellcheck disable=SC2086 # one argument for each peer
		probe $((SIZE < mtu ? SIZE : mtu)) $PEERS
	fi
}

# Only a whole report is written. Without one, the kubelet passes on the log. It would cut a long one short.
findings=$(survey)
((${#findings} < 4096)) || fail "the report of ${#findings} bytes is too long for a termination message"
echo "$findings" >"$REPORT"
