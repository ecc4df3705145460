package classifier

import (
	"slices"

	"github.com/gomlx/gomlx/pkg/core/graph"
	"github.com/gomlx/gomlx/pkg/core/shapes"

	"github.com/mechtrace/mechtrace/internal/graphs"
)

type node = *graph.Node

// batchNodes is a batch of N rows in a graph. Rows lie along the last axis of everything that is
// computed from it, so that the softmax over a few classes is vectorised across rows.
type batchNodes struct {
	x, xT  node // N x D and D x N
	target node // C x N: a row's weight at its label, else 0
	noise  node // a row of n for each seed
}

// forwardNodes is a forward pass of R runs.
type forwardNodes struct {
	rho, priorVariance node // R
	out                node // R x C x D, the sampled output layer
	hidden             node // R x D x N, after the ReLU
	byLogit            node // R x C x N, the data loss's gradient
	dataLoss, klLoss   node // R
}

// forwardGraph is objective.evaluate without the gradient. theta and noise are R x n, and raw is R.
func (p *problem) forwardGraph(theta, raw, noise node, b batchNodes) forwardNodes {
	runs, rows, n := theta.Shape().Dim(0), b.x.Shape().Dim(0), float64(p.size())
	var f forwardNodes
	f.rho = graph.Softplus(raw)
	f.priorVariance = graph.Add(graph.DivScalar(graph.ReduceSum(graph.Square(theta), 1), n), graph.Square(f.rho))
	f.klLoss = graph.MulScalar(graph.Log(graph.Div(f.priorVariance, graph.Square(f.rho))), p.klWeight*n/2)

	sample, taken := graph.Add(theta, graph.Mul(column(f.rho), noise)), 0
	next := func(height, width int) node {
		taken += height * width
		return graph.Reshape(graph.Slice(sample, graph.AxisRange(), graph.AxisRange(taken-height*width, taken)), runs, height, width)
	}
	hiddenLayer, hiddenBias := next(p.dim, p.dim), next(p.dim, 1)
	f.out = next(p.classes, p.dim)
	outBias := next(p.classes, 1)

	// All runs read the same rows, so their hidden layers are one tall matrix.
	product := graph.MatMul(graph.Reshape(hiddenLayer, runs*p.dim, p.dim), b.xT)
	f.hidden = graph.MaxScalar(graph.Add(graph.Reshape(product, runs, p.dim, rows), hiddenBias), 0)
	logits := graph.Add(graph.Einsum("rcd,rdn->rcn", f.out, f.hidden), outBias)

	shifted := graph.Sub(logits, graph.ReduceAndKeep(logits, graph.ReduceMax, 1))
	exp := graph.Exp(shifted)
	sum := graph.ReduceAndKeep(exp, graph.ReduceSum, 1)
	target := graph.InsertAxes(b.target, 0)
	f.dataLoss = graph.ReduceSum(graph.Mul(target, graph.Sub(graph.Log(sum), shifted)), 1, 2)
	weight := graph.ReduceAndKeep(target, graph.ReduceSum, 1)
	f.byLogit = graph.Sub(graph.Mul(exp, graph.Div(weight, sum)), target)
	return f
}

// gradientGraph returns the loss's gradient, R x (n+1). It is derived by hand, as in objective: with
// GoMLX's gradient, a step of the published grid takes 12% longer on a CPU.
func (p *problem) gradientGraph(theta, raw, noise node, b batchNodes, f forwardNodes) node {
	runs, rows := theta.Shape().Dim(0), b.x.Shape().Dim(0)
	zeros := graph.ZerosLike(f.hidden)
	byHidden := graph.Where(graph.GreaterThan(f.hidden, zeros), throughOutputLayer(f.out, f.byLogit), zeros)
	// On a CPU, a product with ones is quicker than a sum, and the tall operand is best put first.
	ones := graph.Ones(theta.Graph(), shapes.Make(theta.DType(), rows))
	byOut := graph.Einsum("rdn,rnc->rdc", f.hidden, graph.Transpose(f.byLogit, 1, 2))
	bySample := graph.Concatenate([]node{
		graph.Reshape(graph.MatMul(graph.Reshape(byHidden, runs*p.dim, rows), b.x), runs, p.dim*p.dim),
		graph.Einsum("rdn,n->rd", byHidden, ones),
		graph.Reshape(graph.Transpose(byOut, 1, 2), runs, p.classes*p.dim),
		graph.ReduceSum(f.byLogit, 2),
	}, 1)

	klByRho := graph.MulScalar(graph.Sub(graph.Div(f.rho, f.priorVariance), graph.Reciprocal(f.rho)), p.klWeight*float64(p.size()))
	byRaw := graph.Mul(graph.Add(graph.ReduceSum(graph.Mul(bySample, noise), 1), klByRho), graph.Sigmoid(raw))
	byTheta := graph.Add(bySample, graph.Mul(theta, column(graph.MulScalar(graph.Reciprocal(f.priorVariance), p.klWeight))))
	return graph.Concatenate([]node{byTheta, column(byRaw)}, 1)
}

// throughOutputLayer returns out' byLogit for each run, R x D x N. For a few classes it is written
// as a sum, which XLA fuses with the ReLU's mask into one pass.
func throughOutputLayer(out, byLogit node) node {
	const fewClasses = 16
	runs, classes := out.Shape().Dim(0), out.Shape().Dim(1)
	if classes > fewClasses {
		return graph.Einsum("rcd,rcn->rdn", out, byLogit)
	}
	term := func(class int) node {
		weights := graph.Reshape(graph.Slice(out, graph.AxisRange(), graph.AxisElem(class)), runs, -1, 1)
		return graph.Mul(weights, graph.Slice(byLogit, graph.AxisRange(), graph.AxisElem(class)))
	}
	sum := term(0)
	for class := 1; class < classes; class++ {
		sum = graph.Add(sum, term(class))
	}
	return sum
}

// sgdGraph is cpuTrainer.step for R runs. It returns their new params and velocity, and their losses.
func (p *problem) sgdGraph(params, velocity, rates, noise node, b batchNodes) []node {
	theta, raw := p.splitParams(params)
	f := p.forwardGraph(theta, raw, noise, b)
	gradient := p.gradientGraph(theta, raw, noise, b, f)
	if p.balanced() {
		gradient = graph.Div(gradient, column(graph.MaxScalar(graph.Sqrt(graph.ReduceSum(graph.Square(gradient), 1)), 1)))
	}
	velocity = graph.Add(graph.MulScalar(velocity, momentum), gradient)
	params = graph.Sub(params, graph.Mul(column(rates), graph.Add(gradient, graph.MulScalar(velocity, momentum))))
	return []node{params, velocity, graph.Add(f.dataLoss, f.klLoss)}
}

func (p *problem) splitParams(params node) (theta, raw node) {
	theta = graph.Slice(params, graph.AxisRange(), graph.AxisRange(0, p.size()))
	return theta, graph.Reshape(graph.Slice(params, graph.AxisRange(), graph.AxisElem(p.size())), -1)
}

// inGroups applies do to groups of runs, one after another within the graph, and joins the
// results. The first axis of each of perRun and of results is the run. do is given its group's
// part of perRun, and its outputs replace that group's part of results.
func inGroups(size int, perRun []node, b batchNodes, results []node, do func(perRun []node, b batchNodes) []node) []node {
	g, runs := perRun[0].Graph(), perRun[0].Shape().Dim(0)
	if size == runs {
		return do(perRun, b)
	}
	return graphs.Loop(graph.Const(g, int32(runs/size)), append(perRun, b.x, b.xT, b.target, b.noise), results, func(group node, fixed, results []node) []node {
		corner := func(of node) []node { return []node{graph.MulScalar(group, size), graph.ZerosLike(group)}[:of.Rank()] }
		inputs, shared := slices.Clone(fixed[:len(perRun)]), fixed[len(perRun):]
		for i, all := range inputs {
			inputs[i] = graph.DynamicSlice(all, corner(all), append([]int{size}, all.Shape().Dimensions[1:]...))
		}
		next := do(inputs, batchNodes{x: shared[0], xT: shared[1], target: shared[2], noise: shared[3]})
		for i, result := range next {
			next[i] = graph.DynamicUpdateSlice(results[i], result, corner(result))
		}
		return next
	})
}

func column(vector node) node { return graph.InsertAxes(vector, -1) }
