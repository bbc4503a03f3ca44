package kernel

import "testing"

func TestVerifyPassesEveryBackend(t *testing.T) {
	agrees := Verify()
	for _, k := range simdBackends() {
		if !agrees[k.name] {
			t.Errorf("%s differs from its Go twin", k.name)
		}
	}
}
