<?xml version="1.0" encoding="UTF-8"?>
<!--
  For BEAST 2.7, with no further package. Ages are in years before 2000.
  Model: binary covarion with ascertainment correction, and an uncorrelated lognormal clock.
  Check convergence in Tracer, and resume the chain until every ESS is over 200.
-->
<beast version="2.7" namespace="beast.base.inference:beast.base.inference.parameter:beast.base.inference.distribution:beast.base.evolution.alignment:beast.base.evolution.likelihood:beast.base.evolution.operator:beast.base.evolution.operator.kernel:beast.base.inference.operator">

<taxonset id="taxa.all" spec="TaxonSet">
$taxa
</taxonset>

<!--
  Concepts that the same languages lack share one alignment. Its first column is all absent, and
  corrects for the cognate sets that no language has.
-->
<dataType id="data.type" spec="beast.base.evolution.datatype.TwoStateCovarion"/>
$alignments

<siteModel id="site.model" spec="beast.base.evolution.sitemodel.SiteModel">
  <substModel spec="beast.base.evolution.substitutionmodel.BinaryCovarion" alpha="@covarion.alpha" switchRate="@covarion.switchRate" vfrequencies="@covarion.frequencies">
    <hfrequencies spec="RealParameter" value="0.5 0.5" estimate="false"/>
  </substModel>
</siteModel>

<branchRateModel id="clock.model" spec="beast.base.evolution.branchratemodel.UCRelaxedClockModel" clock.rate="@clock.mean" rateCategories="@clock.categories" tree="@tree.dated">
  <distr spec="LogNormalDistributionModel" M="1.0" S="@clock.sd" meanInRealSpace="true"/>
</branchRateModel>

<run spec="MCMC" chainLength="$chain_length">
  <state storeEvery="$log_interval">
    <stateNode id="tree.dated" spec="beast.base.evolution.tree.TreeParser" taxonset="@taxa.all" IsLabelledNewick="true" adjustTipHeights="false" newick="$newick">
      <trait spec="beast.base.evolution.tree.TraitSet" traitname="date-backward" units="year" taxa="@taxa.all" value="$tip_ages"/>
    </stateNode>
    <stateNode id="tree.parameter" spec="RealParameter" lower="0" value="$tree_parameter"/>
    <stateNode id="clock.mean" spec="RealParameter" lower="1e-9" upper="0.1" value="$clock_rate"/>
    <stateNode id="clock.sd" spec="RealParameter" lower="0" value="0.3"/>
    <stateNode id="clock.categories" spec="IntegerParameter" dimension="$branch_count" value="1"/>
    <stateNode id="covarion.alpha" spec="RealParameter" lower="1e-4" upper="1" value="0.5"/>
    <stateNode id="covarion.switchRate" spec="RealParameter" lower="1e-4" value="0.5"/>
    <stateNode id="covarion.frequencies" spec="RealParameter" lower="0" upper="1" value="0.8 0.2"/>
  </state>

  <distribution id="total.posterior" spec="CompoundDistribution">
    <distribution id="total.prior" spec="CompoundDistribution">
$tree_prior
      <distribution spec="Prior" x="@tree.parameter"><distr spec="OneOnX"/></distribution>
      <distribution spec="Prior" x="@clock.mean"><distr spec="OneOnX"/></distribution>
      <distribution spec="Prior" x="@clock.sd"><distr spec="Exponential" mean="0.33"/></distribution>
      <distribution spec="Prior" x="@covarion.switchRate"><distr spec="Exponential" mean="1"/></distribution>
$clade_priors
    </distribution>
    <distribution id="total.likelihood" spec="CompoundDistribution">
$likelihoods
    </distribution>
  </distribution>

  <operator spec="BactrianNodeOperator" tree="@tree.dated" weight="20"/>
  <operator spec="BactrianScaleOperator" tree="@tree.dated" rootOnly="true" scaleFactor="0.1" weight="2"/>
  <operator spec="BactrianSubtreeSlide" tree="@tree.dated" size="$slide_size" weight="6"/>
  <operator spec="Exchange" tree="@tree.dated" weight="6"/>
  <operator spec="Exchange" tree="@tree.dated" isNarrow="false" weight="1"/>
  <operator spec="WilsonBalding" tree="@tree.dated" weight="1"/>
  <operator spec="UpDownOperator" up="@clock.mean" down="@tree.dated" scaleFactor="0.9" weight="4"/>
  <operator spec="BactrianScaleOperator" parameter="@tree.parameter" scaleFactor="0.3" weight="1"/>
  <operator spec="BactrianScaleOperator" parameter="@clock.mean" scaleFactor="0.1" weight="4"/>
  <operator spec="BactrianScaleOperator" parameter="@clock.sd" scaleFactor="0.3" weight="2"/>
  <operator spec="UniformOperator" parameter="@clock.categories" weight="10"/>
  <operator spec="SwapOperator" intparameter="@clock.categories" weight="4"/>
  <operator spec="BactrianScaleOperator" parameter="@covarion.alpha" scaleFactor="0.3" weight="2"/>
  <operator spec="BactrianScaleOperator" parameter="@covarion.switchRate" scaleFactor="0.3" weight="2"/>
  <operator spec="DeltaExchangeOperator" parameter="@covarion.frequencies" delta="0.02" weight="2"/>
$tip_operators

  <logger fileName="$$(filebase).log" logEvery="$log_interval">
    <log idref="total.posterior"/>
    <log idref="total.likelihood"/>
    <log idref="total.prior"/>
    <log spec="beast.base.evolution.tree.TreeStatLogger" tree="@tree.dated"/>
    <log idref="tree.parameter"/>
    <log idref="clock.mean"/>
    <log idref="clock.sd"/>
    <log idref="covarion.alpha"/>
    <log idref="covarion.switchRate"/>
    <log idref="covarion.frequencies"/>
$calibration_logs
  </logger>
  <logger fileName="$$(filebase).trees" logEvery="$log_interval" mode="tree">
    <log spec="beast.base.evolution.TreeWithMetaDataLogger" tree="@tree.dated" branchratemodel="@clock.model"/>
  </logger>
  <logger logEvery="$screen_interval">
    <log idref="total.posterior"/>
    <log idref="total.likelihood"/>
  </logger>
</run>
</beast>
