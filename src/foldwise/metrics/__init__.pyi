from .any_rows import from_statistics as from_statistics
from .calibration import calibration_curve as calibration_curve
from .clustering import adjusted_rand as adjusted_rand
from .clustering import nmi as nmi
from .cost import Costs as Costs
from .curves import cost_curve as cost_curve
from .curves import decision_curve as decision_curve
from .curves import operating_points as operating_points
from .curves import pr_curve as pr_curve
from .curves import roc_curve as roc_curve
from .functions import custom as custom
from .losses import row_losses as row_losses
from .matrices import ConfusionMatrix as ConfusionMatrix
from .matrices import average_matrices as average_matrices
from .matrices import confusion_matrix as confusion_matrix
from .metric import Metric as Metric
from .registry import METRICS as METRICS
from .registry import MetricLike as MetricLike
from .registry import find_metric as find_metric
from .silhouettes import silhouette as silhouette
from .thresholds import best_threshold as best_threshold

# The names in METRICS, for editors and type checkers.
accuracy: Metric
error: Metric
precision: Metric
recall: Metric
specificity: Metric
fpr: Metric
fnr: Metric
positive_likelihood_ratio: Metric
negative_likelihood_ratio: Metric
npv: Metric
f1: Metric
fbeta: Metric
jaccard: Metric
mcc: Metric
kappa: Metric
balanced_accuracy: Metric
macro_precision: Metric
macro_recall: Metric
macro_f1: Metric
macro_fbeta: Metric
macro_jaccard: Metric
f1_of_macro: Metric
weighted_precision: Metric
weighted_f1: Metric
weighted_recall: Metric
micro_precision: Metric
micro_recall: Metric
micro_f1: Metric
linear_kappa: Metric
quadratic_kappa: Metric
roc_auc: Metric
roc_auc_ovo: Metric
roc_auc_ovr: Metric
rank_loss: Metric
partial_auc: Metric
partial_auc_raw: Metric
average_precision: Metric
pr_auc_trapezoid: Metric
break_even: Metric
cost_curve_area: Metric
log_loss: Metric
brier: Metric
net_benefit: Metric
top_k_accuracy: Metric
cost_error: Metric
cost_accuracy: Metric
mse: Metric
rmse: Metric
mae: Metric
mape: Metric
median_absolute_error: Metric
msle: Metric
rmsle: Metric
pinball: Metric
poisson_deviance: Metric
r2: Metric
explained_variance: Metric
subset_accuracy: Metric
hamming_loss: Metric
samples_f1: Metric
samples_jaccard: Metric
mean: Metric
quantile: Metric
span_f1: Metric
span_precision: Metric
span_recall: Metric
token_accuracy: Metric
