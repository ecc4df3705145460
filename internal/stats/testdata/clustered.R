# Writes clustered.json: Rscript clustered.R > clustered.json. It needs clubSandwich.
suppressMessages(library(clubSandwich))
set.seed(1)

lessons <- function(clusters, x) {
  cluster <- rep(seq_len(clusters), sample(2:5, clusters, replace = TRUE))
  place <- ave(cluster, cluster, FUN = seq_along)
  d <- data.frame(cluster, x = x(cluster, place), weight = 5 + round(rlnorm(length(cluster), 3, 0.8)))
  d$y <- rbinom(nrow(d), d$weight, plogis(rnorm(clusters, -2, 0.6)[cluster] + 0.2 * d$x)) / d$weight
  d
}

array <- function(values) paste0("[", paste(sprintf("%.17g", values), collapse = ","), "]")

case <- function(name, d, formula, term = "x") {
  turns <- d[rep(seq_len(nrow(d)), d$weight), ]
  turns$y <- as.numeric(sequence(d$weight) <= round(turns$y * turns$weight))
  fit <- lm(formula, data = turns)
  got <- conf_int(fit, vcov = vcovCR(fit, cluster = turns$cluster, type = "CR2"), coefs = term, test = "Satterthwaite")
  sprintf('{"name":"%s","mean":%s,"paired":%s,"cluster":%s,"x":%s,"weight":%s,"y":%s,"want":%s}', name, tolower(term != "x"),
          tolower(length(coef(fit)) > 2), array(d$cluster), array(d$x), array(d$weight), array(d$y),
          array(c(got$beta, got$SE, got$df, got$CI_L, got$CI_U)))
}

within <- y ~ x + factor(cluster)
cat("[", paste(c(
  case("a mean", lessons(7, function(cluster, place) 0), y ~ 1, "(Intercept)"),
  case("6 clusters", lessons(6, function(cluster, place) cluster %% 2), y ~ x),
  case("4 clusters against 16", lessons(20, function(cluster, place) as.numeric(cluster <= 4)), y ~ x),
  case("two clusters hold both", lessons(10, function(cluster, place) ifelse(cluster <= 2, place, cluster) %% 2), y ~ x),
  case("14 pairs", lessons(14, function(cluster, place) place %% 2), within),
  case("pairs, two lacking a value", lessons(9, function(cluster, place) ifelse(cluster <= 2, 0, place %% 2)), within),
  case("a trend between clusters", lessons(9, function(cluster, place) cluster %% 4), y ~ x),
  case("a trend within clusters", lessons(6, function(cluster, place) place), within)
), collapse = ",\n"), "]\n", sep = "")
