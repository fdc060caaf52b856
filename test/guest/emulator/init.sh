#!/busybox sh
# shellcheck shell=sh
# The guest's first process. It builds a root from the machine's /usr and /etc, and hands over to the lab's program.
set -eu
/busybox mkdir /bin /proc /root-to-be
/busybox --install -s /bin
mount -t proc proc /proc
for module in /*.ko; do insmod "$module"; done

mount -t tmpfs -o mode=755 root /root-to-be
cd /root-to-be
mkdir -p dev etc proc root run sys tmp tools usr var mnt/shared mnt/kernel
for top in bin sbin lib lib64; do ln -s "usr/$top" "$top"; done
ln -s /run var/run
mount -t proc proc proc
mount -t sysfs sysfs sys
mount -t devtmpfs dev dev
ln -s /proc/self/fd dev/fd

share() { mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "$2"; }
share usr usr ro,cache=loose
share etc etc ro,cache=loose
share kernel mnt/kernel ro,cache=loose
share shared mnt/shared rw
for disk in sys/block/vd*; do
  name=$(cat "$disk/serial")
  mkdir "mnt/$name"
  mount -t ext4 -o ro "dev/${disk##*/}" "mnt/$name"
done

# The kernel loads each further module when it first needs it.
ln -s /mnt/kernel/usr/bin/kmod tools/modprobe
cat >tools/load <<'LOAD'
#!/bin/sh
LD_LIBRARY_PATH=/mnt/kernel/usr/lib/x86_64-linux-gnu exec /tools/modprobe -d /mnt/kernel/usr "$@"
LOAD
chmod +x tools/load
echo /tools/load >/proc/sys/kernel/modprobe

# The first ESP association loads and seeds the kernel's random generator. Emulated, that would
# hold an IKE daemon up for so long that its peer gave up. So one is made here, and never used.
cat >tools/start <<'START'
#!/bin/sh -e
ip xfrm state add src 127.0.0.1 dst 127.0.0.2 proto esp spi 256 aead 'rfc4106(gcm(aes))' "0x$(printf %072d 0)" 128
ip xfrm state flush
exec /tools/init
START
chmod +x tools/start

cp /program tools/init
export PATH=/usr/sbin:/usr/bin HOME=/root
exec switch_root . /tools/start
