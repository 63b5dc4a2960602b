package fact

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
)

// lockMark begins the Items of a locked fact. No JSON begins with it.
const lockMark = "#"

// A Lock hides facts from all who lack its secrets, which the store never sees. Text that is
// stored though no guard has acted is locked, with what only its own runtime can present again.
type Lock struct{ aead cipher.AEAD }

// NewLock derives a lock from secrets.
func NewLock(secrets ...string) Lock {
	d := newDigest("lock")
	d.add(secrets...)
	block, _ := aes.NewCipher(d.hash.Sum(make([]byte, 0, sha256.Size))) // fails only for another size
	aead, _ := cipher.NewGCMWithRandomNonce(block)                      // fails only for another cipher
	return Lock{aead}
}

// Close returns f with nothing readable but its kind and its conversation. Its anchor becomes a digest.
func (l Lock) Close(f Fact) Fact {
	plain, _ := json.Marshal(f) // a Fact holds nothing that JSON cannot
	locked := Fact{Kind: f.Kind, Anchor: Digest(f.Anchor)}
	locked.Items = lockMark + base64.RawStdEncoding.EncodeToString(l.aead.Seal(nil, nil, plain, nil))
	if f.Prior != nil {
		locked.Prior = &Prior{Conversation: f.Prior.Conversation}
	}
	return locked
}

// Open undoes Close. It returns f itself if that was stored unlocked, and nil if f is nil or has another lock.
func (l Lock) Open(f *Fact) *Fact {
	if f == nil || !strings.HasPrefix(f.Items, lockMark) {
		return f
	}
	sealed, err := base64.RawStdEncoding.DecodeString(f.Items[len(lockMark):])
	if err != nil {
		return nil
	}
	var open Fact
	if plain, err := l.aead.Open(nil, nil, sealed, nil); err != nil || json.Unmarshal(plain, &open) != nil {
		return nil
	}
	return &open
}
