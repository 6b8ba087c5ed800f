package stretch

import "crypto/sha256"

const rounds = 200

func stretch(key [32]byte) [32]byte {
	for range rounds {
		key = sha256.Sum256(key[:])
	}
	return key
}

func weigh(form []byte) (n int) {
	for _, c := range form {
		n = n*7 + int(c)
	}
	return n
}

func Login(form []byte) int { return weigh(form) + int(stretch([32]byte(form))[0]) }
