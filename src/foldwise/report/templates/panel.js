"use strict";
const byId = (id) => document.getElementById(id);
const digits = (value, most) => value.toLocaleString("en-US", { maximumSignificantDigits: most });
const count = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 2 });
const share = (part, whole) => (whole > 0 ? (part / whole).toFixed(4) : "undefined");

// The slider steps through round ratios, and the costs that were given. Those of right decisions stay.
const ratio = byId("ratio");
const given = JSON.parse(byId("panel").dataset.costs);
const unit = Math.min(given.fn, given.fp) || 1;
const slope = (costs) => Math.atan2(costs.fn, costs.fp);
const steps = [1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000]
  .flatMap((times) => [{ fn: unit * times, fp: unit }, { fn: unit, fp: unit * times }])
  .concat([{ fn: unit, fp: unit }])
  .filter((costs) => Math.abs(slope(costs) - slope(given)) > 1e-9)
  .concat([given])
  .sort((a, b) => slope(a) - slope(b));
const currentCosts = () => ({ ...given, ...steps[ratio.valueAsNumber] });

function modelOf(card) {
  const [thresholds, tps, fps, start] = JSON.parse(card.dataset.points);
  const slider = card.querySelector("input");
  const last = thresholds.length - 1;

  // Points run from always negative to always positive, so the last holds the class totals.
  function countsAt(point) {
    const costs = currentCosts();
    const [tp, fp, fn, tn] = [tps[point], fps[point], tps[last] - tps[point], fps[last] - fps[point]];
    const total = costs.tp * tp + costs.fp * fp + costs.fn * fn + costs.tn * tn;
    return { tp, fp, fn, tn, cost: total / (tps[last] + fps[last]) };
  }

  function cheapest() {
    const all = thresholds.map((_, point) => countsAt(point).cost);
    const least = Math.min(...all);
    return all.findIndex((cost) => cost <= least * (1 + 1e-12));
  }

  function show(point) {
    const counts = countsAt(point);
    const texts = {
      threshold: thresholds[point],
      precision: share(counts.tp, counts.tp + counts.fp),
      recall: share(counts.tp, counts.tp + counts.fn),
      cost: digits(counts.cost, 4),
    };
    for (const field of card.querySelectorAll("[data-show]")) {
      field.textContent = texts[field.dataset.show] ?? count(counts[field.dataset.show]);
    }
    slider.value = last - point;
    slider.setAttribute("aria-valuetext", texts.threshold);
  }

  slider.addEventListener("input", () => show(last - slider.valueAsNumber));
  return { start, last, countsAt, cheapest, show };
}

const models = [...document.querySelectorAll(".model")].map(modelOf);

function showCosts(pointOf) {
  const [first] = models;
  byId("fn-cost").textContent = digits(currentCosts().fn, 6);
  byId("fp-cost").textContent = digits(currentCosts().fp, 6);
  byId("always-negative").textContent = digits(first.countsAt(0).cost, 4);
  byId("always-positive").textContent = digits(first.countsAt(first.last).cost, 4);
  ratio.setAttribute("aria-valuetext", byId("costs").textContent);
  for (const model of models) model.show(pointOf(model));
}

ratio.max = steps.length - 1;
ratio.value = steps.indexOf(given);
ratio.addEventListener("input", () => showCosts((model) => model.cheapest()));
showCosts((model) => model.start ?? model.cheapest());
byId("panel").hidden = false;
