package session

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"fmt"
	"net/url"

	"github.com/turnguard/turnguard/internal/archive"
	"github.com/turnguard/turnguard/internal/fact"
)

// What is encrypted lies under a name of its own, with a digest in place of the caller's text.
// The digest needs no key, so that a new key moves nothing.
const (
	// sealedMark comes before the digest. Escaping keeps it out of every plain conversation's name.
	sealedMark = "#"
	// idField holds an encrypted conversation's id.
	idField = "id"
	// An encrypted value is this byte, the key's id, and then AES-256-GCM's nonce, text and tag.
	sealFormat = 1
	keyIDSize  = 4
)

func sealedName(key fact.Key) string {
	digest := fact.Digest(key.Tenant, key.Conversation)
	return conversationPrefix + url.QueryEscape(key.Tenant) + ":" + sealedMark + digest
}

func sealedJournalName(name string) string { return journalPrefix + sealedMark + fact.Digest(name) }

// secret is one of Options.Keys.
type secret struct {
	key [32]byte
	// header starts each value that the key encrypts.
	header []byte
}

func newSecrets(keys [][32]byte) []secret {
	secrets := make([]secret, len(keys))
	for i, key := range keys {
		secrets[i] = secret{key, append([]byte{sealFormat}, derive(key, "key id", keyIDSize)...)}
	}
	return secrets
}

func derive(key [32]byte, purpose string, size int) []byte {
	derived, err := hkdf.Key(sha256.New, key[:], nil, purpose, size)
	if err != nil {
		panic(err) // only for a size that SHA-256 cannot give
	}
	return derived
}

// box encrypts and decrypts the values under one Redis key. It derives its
// ciphers from that key's name, so a value that is copied elsewhere does not
// open, and no cipher is used often enough for two random nonces to meet.
type box struct {
	secrets []secret
	name    string
	ciphers map[int]cipher.AEAD
}

func (b *box) cipher(i int) cipher.AEAD {
	if aead, ok := b.ciphers[i]; ok {
		return aead
	}
	block, _ := aes.NewCipher(derive(b.secrets[i].key, b.name, 32)) // fails only for another size
	aead, _ := cipher.NewGCMWithRandomNonce(block)                  // fails only for another cipher
	if b.ciphers == nil {
		b.ciphers = map[int]cipher.AEAD{}
	}
	b.ciphers[i] = aead
	return aead
}

// seal encrypts plain with the first key, for this field alone.
func (b *box) seal(field string, plain []byte) []byte {
	return b.cipher(0).Seal(bytes.Clone(b.secrets[0].header), nil, plain, []byte(field))
}

// open decrypts value. It is stale if that took another key than the first.
func (b *box) open(field string, value []byte) (plain []byte, stale bool, err error) {
	if len(value) <= keyIDSize || value[0] != sealFormat {
		return nil, false, fmt.Errorf("%w: it should be encrypted, and is not", archive.ErrDamaged)
	}
	for i, s := range b.secrets {
		sealed, ours := bytes.CutPrefix(value, s.header)
		if !ours {
			continue
		}
		plain, err = b.cipher(i).Open(nil, nil, sealed, []byte(field))
		if err != nil {
			return nil, false, fmt.Errorf("%w: it was changed or moved after it was encrypted", archive.ErrDamaged)
		}
		return plain, i > 0, nil
	}
	return nil, false, archive.ErrNoKey
}
