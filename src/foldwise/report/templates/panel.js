"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const panel = byId("panel");
  const data = JSON.parse(byId("panel-data").textContent);
  const digits = (value, most) => value.toLocaleString("en-US", { maximumSignificantDigits: most });
  const count = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 2 });
  const share = (part, whole) => (whole > 0 ? (part / whole).toFixed(4) : "undefined");

  // The slider steps through round ratios, and the costs that were given.
  const given = { fn: data.fnCost, fp: data.fpCost };
  const unit = given.fp || 1;
  const round = [1.5, 2, 3, 4, 5, 7, 10, 15, 20, 30, 50, 100, 200, 500, 1000];
  const ratioOf = (costs) => costs.fn / costs.fp;
  const steps = [{ fn: unit, fp: unit }]
    .concat(round.flatMap((times) => [{ fn: unit * times, fp: unit }, { fn: unit, fp: unit * times }]))
    .filter((costs) => ratioOf(costs) !== ratioOf(given))
    .concat([given])
    .sort((a, b) => ratioOf(a) - ratioOf(b));
  let costs = given;

  // Points run from always negative to always positive, so the last holds the class totals.
  function countsAt(model, point) {
    const tp = model.tp[point];
    const fp = model.fp[point];
    const fn = model.tp.at(-1) - tp;
    const tn = model.fp.at(-1) - fp;
    return { tp, fp, fn, tn, cost: (costs.fn * fn + costs.fp * fp) / (tp + fp + fn + tn) };
  }

  function cheapest(model) {
    const all = model.tp.map((_, point) => countsAt(model, point).cost);
    const least = all.reduce((a, b) => Math.min(a, b));
    return all.findIndex((cost) => cost <= least * (1 + 1e-12));
  }

  function addCard(model) {
    const card = panel.querySelector("template").content.firstElementChild.cloneNode(true);
    const slider = card.querySelector("input");
    const last = model.tp.length - 1;
    card.style.setProperty("--colour", model.colour);
    slider.max = last;

    function show() {
      const point = last - slider.valueAsNumber;
      const { tp, fp, fn, tn, cost } = countsAt(model, point);
      const threshold = model.thresholds[point];
      const texts = {
        name: model.name,
        threshold: threshold === null ? (point ? "always positive" : "always negative") : digits(threshold, 6),
        tp: count(tp),
        fp: count(fp),
        fn: count(fn),
        tn: count(tn),
        precision: share(tp, tp + fp),
        recall: share(tp, tp + fn),
        cost: digits(cost, 4),
      };
      for (const field of card.querySelectorAll("[data-show]")) field.textContent = texts[field.dataset.show];
      card.dataset.threshold = threshold ?? (point ? -Infinity : Infinity);
      slider.setAttribute("aria-valuetext", texts.threshold);
    }

    slider.addEventListener("input", show);
    panel.querySelector(".models").append(card);
    return () => {
      slider.value = last - cheapest(model);
      show();
    };
  }

  const resets = data.models.map(addCard);
  const ratio = byId("ratio");

  function applyCosts() {
    const [model] = data.models;
    costs = steps[ratio.valueAsNumber];
    byId("fn-cost").textContent = digits(costs.fn, 6);
    byId("fp-cost").textContent = digits(costs.fp, 6);
    byId("always negative").textContent = digits(countsAt(model, 0).cost, 4);
    byId("always positive").textContent = digits(countsAt(model, model.tp.length - 1).cost, 4);
    resets.forEach((reset) => reset());
  }

  ratio.max = steps.length - 1;
  ratio.value = steps.indexOf(given);
  ratio.addEventListener("input", applyCosts);
  applyCosts();
  panel.hidden = false;
})();
