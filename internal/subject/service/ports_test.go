package service

import (
	"net/netip"
	"testing"
)

func TestServersGetPortsThatTheSystemHandsToNobody(t *testing.T) {
	const firstEphemeral = 32768
	addresses, err := freeAddresses(2)
	if err != nil || len(addresses) != 2 || addresses[0] == addresses[1] {
		t.Fatalf("got %v, %v", addresses, err)
	}
	for _, address := range addresses {
		if netip.MustParseAddrPort(address).Port() >= firstEphemeral {
			t.Errorf("%s could be taken by a connection", address)
		}
	}
}

func TestAPortThatIsTakenIsPassedOver(t *testing.T) {
	holder, err := listen(0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = holder.Close() }()
	taken := int(netip.MustParseAddrPort(holder.Addr().String()).Port())

	ports := []int{0, taken}
	addresses, err := freeAddressesAmong(1, func() (port int) {
		port, ports = ports[len(ports)-1], ports[:len(ports)-1]
		return port
	})
	if err != nil || addresses[0] == holder.Addr().String() {
		t.Errorf("got %v, %v", addresses, err)
	}
	if addresses, err := freeAddressesAmong(1, func() int { return taken }); err == nil {
		t.Errorf("with no free port, got %v", addresses)
	}
}
