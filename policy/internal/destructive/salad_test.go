package destructive

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A panic would stop a harmless call, and models write broken code.
func TestBrokenCodeIsReadWithoutAPanic(t *testing.T) {
	pieces := append(strings.Fields(`shutil.rmtree( os.remove( subprocess.run( .unlink( execute( fetch( mkdir( chdir( join( `+
		`listdir( forEach( ( ) ) [ ] { } , . : ; = := + => as for in of if def a b a b cwd= recursive "a" '' f"{a}" "/" """ ' `+
		"`${b}` ` # // __file__ async é"), "\n", "\n  ")
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		var code strings.Builder
		for range 1 + random.IntN(24) {
			code.WriteString(pieces[random.IntN(len(pieces))] + strings.Repeat(" ", random.IntN(2)))
		}
		require.NotPanics(t, func() { rulesFor("python <<'EOF'\n" + code.String() + "\nEOF") }, code.String())
	}
}
