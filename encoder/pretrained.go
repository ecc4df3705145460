package encoder

import (
	"context"
	"fmt"
)

func openPretrained(_ context.Context, name string, _ Options) (method, error) {
	return nil, fmt.Errorf("encoder %s: pretrained encoders are not built yet; use --encoder builtin", name)
}
