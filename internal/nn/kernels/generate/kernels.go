package main

import "math"

// A kernel becomes the field of that name in kernels.Set, which says what it does.
type kernel struct {
	name, signature string
	write           func(*function)
}

var kernels = []kernel{
	{"linear", productSignature, linear},
	{"linearInt8", productSignature, linearInt8},
	{"scores", productSignature, scores},
	{"mix", productSignature, mix},
	{"doubles", doublesSignature, doubles},
	{"softmax", "x, limits []float32, rows int, scale, slope float32", softmax},
	{"gelu", "to, x []float32, rows int", gelu},
	{"norm", "x, gain, shift []float32, rows int, count, epsilon float32", norm},
	{"butterfly", "to, x, gains []float32, n, stride int", butterfly},
	{"quantize", "to, x []float32, runs int, weights bool", quantize},
	{"general", generalSignature, general},
	{"transpose", "to, square []float32", transpose},
	{"accumulate", "sums, x []float32, rows int", accumulate},
	{"softmaxBack", "d, weights []float32, rows int, scale float32", softmaxBack},
	{"geluBack", "d, x []float32, rows int", geluBack},
	{"normBack", "dx, d, x, gain []float32, rows int, count, epsilon float32", normBack},
	{"adam", "weights, average, second, first, gradient, rule []float32, rows int", adam},
	{"gather", sparseSignature, gather},
	{"scatter", sparseSignature, scatter},
	{"residual", "x, targets []float32, rows int", residual},
}

// wholeNumbers, added to a small number, rounds it and leaves it in the low bits of the sum.
const wholeNumbers = 1 << 23

func softmax(f *function) {
	eachRow := f.rowLoop("x", "rows", 1)
	for column := range f.columns {
		f.nextVector = 0
		x, most := f.vector(), f.constant(-math.MaxFloat32)
		kept := f.nextVector
		rising, falling, scale, slope := f.vector(), f.vector(), f.spread("scale"), f.spread("slope")
		f.load(rising, f.at(f.arguments["limits"], 0, column))
		f.load(falling, f.at(f.arguments["limits"], 1, column))
		eachRow(func(row register) {
			f.load(x, f.at(row, 0, column))
			f.apply(multiply, x, x, scale)
			f.apply(smaller, x, rising, x)
			f.apply(smaller, x, falling, x)
			f.store(f.at(row, 0, column), x)
			f.apply(larger, most, most, x)
			f.apply(add, rising, rising, slope)
			f.apply(subtract, falling, falling, slope)
		})

		f.nextVector = kept
		sum, powerOfTwo := f.vector(), powerOfTwo(f)
		f.zero(sum)
		eachRow(func(row register) {
			f.load(x, f.at(row, 0, column))
			f.apply(subtract, x, x, most)
			weight := powerOfTwo(x)
			f.store(f.at(row, 0, column), weight)
			f.apply(add, sum, sum, weight)
		})

		f.apply(divide, sum, f.constant(1), sum)
		eachRow(func(row register) {
			f.load(x, f.at(row, 0, column))
			f.apply(multiply, x, x, sum)
			f.store(f.at(row, 0, column), x)
		})
	}
	f.finish()
}

// powerOfTwo returns code for 2^x - 2^-64, with x held to -64 or more. So a masked score weighs exactly 0,
// and no weight is a denormal, which is a hundred times slower to multiply.
func powerOfTwo(f *function) func(x vector) vector {
	const least, exponentBias = -64, 127
	var taylor []vector
	for n, term := 1, 1.0; n <= 7; n, term = n+1, term*math.Ln2/float64(n) {
		taylor = append(taylor, f.constant(term))
	}
	floor, round, less := f.constant(least), f.constant(1.5*wholeNumbers+exponentBias), f.constant(-math.Exp2(least))
	whole, result := f.vector(), f.vector()
	return func(x vector) vector {
		f.apply(larger, x, floor, x)
		f.apply(add, whole, x, round)
		f.apply(subtract, result, whole, round)
		f.apply(subtract, x, x, result)
		f.polynomial(result, x, taylor)
		f.shiftLeft(whole, 23)
		f.horner(result, whole, less)
		return result
	}
}

// gelu is max(x, 0) - |x| erfc(|x|/sqrt 2)/2, with erfc as a polynomial to the power -16, which is
// right to 3e-7 (Abramowitz and Stegun, 7.1.28).
func gelu(f *function) {
	coefficients := tailPolynomial(f)
	withoutSign, zero, x, size, p := f.bits(1<<31-1), f.constant(0), f.vector(), f.vector(), f.vector()
	f.rowLoop("x", "rows", 1)(func(row register) {
		for column := range f.columns {
			f.load(x, f.at(row, 0, column))
			f.apply(and, size, x, withoutSign)
			f.polynomial(p, size, coefficients)
			for range 4 {
				f.apply(multiply, p, p, p)
			}
			f.apply(divide, p, size, p)
			f.apply(larger, x, x, zero)
			f.apply(subtract, x, x, p)
			f.store(f.at(f.arguments["to"], 0, column), x)
		}
		f.advance(f.arguments["to"], f.width())
	})
	f.finish()
}

func tailPolynomial(f *function) (coefficients []vector) {
	for n, c := range []float64{1, 0.0705230784, 0.0422820123, 0.0092705272, 0.0001520143, 0.0002765672, 0.0000430638} {
		coefficients = append(coefficients, f.constant(c*math.Exp2(1.0/16-float64(n)/2)))
	}
	return coefficients
}

// moments finds each token's mean, and one over its standard deviation.
func moments(f *function, eachRow func(func(register))) (means, spreads []vector) {
	means, spreads = f.vectors(f.columns), f.vectors(f.columns)
	defer func(kept vector) { f.nextVector = kept }(f.nextVector)
	x, count, epsilon, one := f.vector(), f.spread("count"), f.spread("epsilon"), f.constant(1)
	f.zero(means...)
	f.zero(spreads...)
	eachRow(func(row register) {
		for column, mean := range means {
			f.load(x, f.at(row, 0, column))
			f.apply(add, mean, mean, x)
		}
	})
	for _, mean := range means {
		f.apply(divide, mean, mean, count)
	}
	eachRow(func(row register) {
		for column, spread := range spreads {
			f.load(x, f.at(row, 0, column))
			f.apply(subtract, x, x, means[column])
			f.mulAdd(spread, x, x)
		}
	})
	for _, spread := range spreads {
		f.apply(divide, spread, spread, count)
		f.apply(add, spread, spread, epsilon)
		f.sqrt(spread)
		f.apply(divide, spread, one, spread)
	}
	return means, spreads
}

func norm(f *function) {
	eachRow, gains, shifts := f.rowLoop("x", "rows", 1), f.arguments["gain"], f.arguments["shift"]
	means, spreads := moments(f, eachRow)
	x, gain, shift := f.vector(), f.vector(), f.vector()
	eachRow(func(row register) {
		f.broadcast(gain, address{gains, 0})
		f.broadcast(shift, address{shifts, 0})
		f.advance(gains, 1)
		f.advance(shifts, 1)
		for column, inverse := range spreads {
			f.load(x, f.at(row, 0, column))
			f.apply(subtract, x, x, means[column])
			f.apply(multiply, x, x, inverse)
			f.horner(x, gain, shift)
			f.store(f.at(row, 0, column), x)
		}
	})
	f.finish()
}
