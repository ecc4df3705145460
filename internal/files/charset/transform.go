package charset

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"
)

// validator is encoding.UTF8Validator, with the standard library's faster check for the usual case.
type validator struct{ transform.NopResetter }

func (validator) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return encoding.UTF8Validator.Transform(dst, src, atEOF)
}

// newlines turns "\r\n", a lone "\r", and the "\r\r\n" of a file converted twice into "\n".
type newlines struct{ transform.NopResetter }

func (newlines) Transform(dst, src []byte, atEOF bool) (nDst, nSrc int, err error) {
	for nSrc < len(src) {
		plain, _, found := bytes.Cut(src[nSrc:], []byte{'\r'})
		n := copy(dst[nDst:], plain)
		nDst, nSrc = nDst+n, nSrc+n
		if n < len(plain) || found && nDst == len(dst) {
			return nDst, nSrc, transform.ErrShortDst
		}
		if !found {
			break
		}
		switch rest := src[nSrc:]; {
		case bytes.HasPrefix(rest, []byte("\r\n")):
			nSrc += 2
		case bytes.HasPrefix(rest, []byte("\r\r\n")):
			nSrc += 3
		case len(rest) < 3 && !atEOF:
			return nDst, nSrc, transform.ErrShortSrc
		default:
			nSrc++
		}
		dst[nDst] = '\n'
		nDst++
	}
	return nDst, nSrc, nil
}

type filling struct{ io.Reader }

func (f filling) Read(p []byte) (int, error) {
	n, err := io.ReadFull(f.Reader, p)
	if err == io.ErrUnexpectedEOF {
		err = nil
	}
	return n, err
}
