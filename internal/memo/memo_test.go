package memo

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestATableStaysSmallAndGoesOnRemembering(t *testing.T) {
	var table Table[int]
	reads := 0
	length := func(name string) int {
		reads++
		return len(name)
	}
	for i := range 3 * maxNames {
		table.Get(strconv.Itoa(i), length)
	}
	assert.Equal(t, maxLength+1, table.Get(strings.Repeat("a", maxLength+1), length))
	for name := range table.values {
		assert.LessOrEqual(t, len(name), maxLength)
	}
	assert.LessOrEqual(t, len(table.values), maxNames)

	reads = 0
	assert.Equal(t, []int{4, 4}, []int{table.Get("bash", length), table.Get("bash", length)})
	assert.Equal(t, 1, reads)
}
