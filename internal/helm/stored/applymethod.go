package stored

import "encoding/json"

// applyMethod is a field of Helm 4. The Helm 3 SDK cannot see it, and would drop all other fields of Helm 4 with it.
const applyMethod = "apply_method"

// ToClientSide takes the data of a revision's Secret. If Helm 4 applied that revision server-side, it returns the
// data marked as client-side. It returns nil for any other revision, and for data that it cannot read.
func ToClientSide(data []byte) []byte {
	revision, err := decode(data)
	if err != nil || string(revision[applyMethod]) != `"ssa"` {
		return nil
	}
	revision[applyMethod] = json.RawMessage(`"csa"`)
	data, _ = encode(revision, smallest) // The JSON is valid, and it must fit as before.
	return data
}
