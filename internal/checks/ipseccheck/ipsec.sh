#!/bin/bash
# Describes the encryption of this host's Geneve tunnels, on UDP port PORT, to the addresses in PEERS. It changes
# nothing, but pings the addresses in NUDGE, which lie behind the peers in NUDGED. It writes to the file REPORT:
#
#   associations UP EXPECTED
#   missing ADDRESS
#   unanswered ADDRESS
#   unprotected COUNT
#   esp SENT RECEIVED
#   clear COUNT|unknown
#   certificate UNIX-SECONDS|none
set -euo pipefail
shopt -s inherit_errexit
# The root file system is read-only, and bash may want a file for a here-string.
export PATH=$PATH:/usr/sbin:/sbin LC_ALL=C TMPDIR=/dev/shm

for program in ip awk openssl timeout; do
	if ! command -v "$program" >/dev/null; then
		echo "the image has no $program" >&2
		exit 1
	fi
done

# associations prints "in|out PEER SPI PACKETS GENEVE" for each ESP association with a peer. GENEVE is 1 if it covers
# packets to the Geneve port; Open vSwitch also makes their mirror images, which carry nothing.
# No key is asked for, and nothing that ip prints is passed on as it is.
associations() {
	ip -s xfrm state list nokeys | awk -v peers="$PEERS" -v port="$PORT" '
		function flush() {
			# An association that is still being negotiated has no cipher yet.
			if (proto == "esp" && cipher) {
				if (dst in known) print "out", dst, spi, packets, geneve
				if (src in known) print "in", src, spi, packets, geneve
			}
			proto = ""; cipher = packets = 0; geneve = 1
		}
		BEGIN { for (i = split(peers, list, " "); i > 0; i--) known[list[i]] }
		/^src / { flush(); src = $2; dst = $4 }
		$1 == "proto" { proto = $2; spi = $4 }
		$1 == "aead" || $1 == "enc" { cipher = 1 }
		$1 == "sel" && / [sd]port / { geneve = ($0 " ") ~ (" dport " port " ") }
		counters { packets = $2; sub(/\(.*/, "", packets) }
		{ counters = /lifetime current:/ }
		END { flush() }'
}

# unprotected prints how many peers have no outbound policy that demands ESP for Geneve.
unprotected() {
	ip xfrm policy list | awk -v peers="$PEERS" -v port="$PORT" '
		function flush() {
			if (geneve && out && esp && !optional) covered[dst]
			out = esp = optional = 0
		}
		/^src / { flush(); dst = $4; sub(/\/(32|128)$/, "", dst); geneve = ($0 " ") ~ (" dport " port " ") }
		$1 == "dir" && $2 == "out" { out = 1 }
		$1 == "proto" && $2 == "esp" { esp = 1 }
		$1 == "level" && $2 == "use" { optional = 1 }
		END {
			flush()
			for (i = split(peers, list, " "); i > 0; i--) count += !(list[i] in covered)
			print count + 0
		}'
}

# compare BEFORE AFTER prints the lines missing, unanswered, associations and esp. A new key's association counts
# from zero. Only a peer that was pinged owes an answer.
compare() {
	printf '%s\nafter\n%s\n' "$1" "$2" | awk -v peers="$PEERS" -v nudged="$NUDGED" '
		$1 == "after" { after = 1 }
		NF != 5 { next }
		!after { before[$1, $2, $3] = $4; next }
		{ packets = $4 - before[$1, $2, $3]; rise[$1] += packets; rise[$1, $2] += packets }
		$5 { has[$1, $2] = 1 }
		END {
			count = split(peers, list, " ")
			for (i = 1; i <= count; i++) {
				own = has["in", list[i]] + has["out", list[i]]
				up += own
				if (own < 2 && ++missing <= 20) print "missing", list[i]
			}
			for (i = split(nudged, list, " "); i > 0; i--) {
				if (rise["out", list[i]] && !rise["in", list[i]]) print "unanswered", list[i]
			}
			printf "associations %d %d\nesp %.0f %.0f\n", up, 2 * count, rise["out"], rise["in"]
		}'
}

# watch sends packets through the tunnels for two seconds, and prints how many left as clear Geneve.
# It looks at what leaves, since a packet that arrives is seen again once it is decrypted.
watch() {
	local address device captured status=0
	for address in $NUDGE; do
		ping -n -i 0.2 -w 2 "$address" >/dev/null 2>&1 &
	done
	device=$(ip -o route get "${PEERS%% *}" | sed -n 's/.* dev \([^ ]*\).*/\1/p')
	# If tcpdump became another user, as it does by default, nothing here could end it.
	captured=$(timeout -k 1 2 tcpdump -Z root -p -n -q -l --immediate-mode -s 128 -c 100 -Q out -i "$device" "udp dst port $PORT" 2>&1) || status=$?
	if [[ $captured == *'listening on'* ]] && ((status == 0 || status == 124)); then
		grep -c ' > ' <<<"$captured" || true
	else
		sleep 2
		echo unknown
	fi
	wait
}

certificate() {
	local end file=$HOST/var/lib/openvswitch/etc/keys/ipsec-cert.pem
	if [[ -e $file ]]; then
		end=$(openssl x509 -noout -enddate -in "$file")
		date -u -d "${end#notAfter=}" +%s
	else
		echo none
	fi
}

survey() {
	local before after figures clear=0 count expiry
	before=$(associations)
	for _ in 1 2 3; do
		[[ -z $PEERS ]] || clear=$(watch)
		after=$(associations)
		figures=$(compare "$before" "$after")
		# Only counters that stand still are worth a longer watch.
		[[ -n $after && $clear =~ ^(0|unknown)$ && $figures =~ unanswered|esp\ (0\ [0-9]+|[0-9]+\ 0)$ ]] || break
	done
	count=$(unprotected)
	expiry=$(certificate)
	printf '%s\nunprotected %s\nclear %s\ncertificate %s\n' "$figures" "$count" "$clear" "$expiry"
}

# Only a whole report is written. Without one, the kubelet passes on the log.
findings=$(survey)
echo "$findings" >"$REPORT"
